name: Update one stack

on:
  workflow_call:
    inputs:
      stack:
        type: string
        required: true
    secrets:
      passphrase:
        required: true

jobs:
  up:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: ${{ inputs.stack }}
    env:
      STACK: ${{ inputs.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          role: ${{ vars.DEPLOY_ROLE }}
          region: ${{ vars.AWS_REGION }}
      - name: Update with policy, and repair drift
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.passphrase }}
        run: |
          pulumi up --stack "$STACK" --refresh --yes --non-interactive \
            --policy-pack policy --policy-pack-config "policy/$STACK.json"
