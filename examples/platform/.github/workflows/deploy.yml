name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# An update is never cancelled halfway.
concurrency: deploy

jobs:
  dev:
    uses: ./.github/workflows/up.yml
    with:
      stack: dev
    secrets:
      passphrase: ${{ secrets.DEV_PASSPHRASE }}
    permissions:
      contents: read
      id-token: write
  prod:
    needs: dev
    uses: ./.github/workflows/up.yml
    with:
      stack: prod
    secrets:
      passphrase: ${{ secrets.PROD_PASSPHRASE }}
    permissions:
      contents: read
      id-token: write
