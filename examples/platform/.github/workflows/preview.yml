name: Preview

on: pull_request

permissions:
  contents: read
  id-token: write

concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  preview:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    env:
      STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          role: ${{ vars[format('{0}_READ_ROLE', matrix.stack)] }}
          region: ${{ vars.AWS_REGION }}
      - name: Check the catalogue
        run: npx --no sailctl validate "catalogues/$STACK.yaml"
      - name: Preview with policy
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets[format('{0}_PASSPHRASE', matrix.stack)] }}
        run: |
          status=0
          pulumi preview --stack "$STACK" --diff --non-interactive --color never \
            --policy-pack policy --policy-pack-config "policy/$STACK.json" 2>&1 |
            tee "$RUNNER_TEMP/preview.txt" || status=$?
          {
            printf '## %s\n\n' "$STACK"
            # A summary holds 1 MiB, and the violations come last.
            tail -c 500000 "$RUNNER_TEMP/preview.txt" | sed 's/^/    /'
          } >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
