name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write
  issues: write

concurrency: drift

defaults:
  run:
    shell: bash

jobs:
  drift:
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
      - name: Keep one issue open while there is drift
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          report=$RUNNER_TEMP/drift.md
          status=0
          npx --no sailctl drift --stack "$STACK" --format markdown >"$report" || status=$?
          # An error says nothing about drift, so it leaves the issue as it is.
          if [ "$status" -ne 0 ] && [ "$status" -ne 2 ]; then exit "$status"; fi
          cat "$report" >>"$GITHUB_STEP_SUMMARY"

          label=drift-$STACK
          issue=$(gh issue list --label "$label" --state open --json number --jq '.[0].number // empty')
          if [ "$status" -eq 0 ]; then
            if [ -n "$issue" ]; then gh issue close "$issue" --comment "The latest check found no drift."; fi
          elif [ -n "$issue" ]; then
            gh issue edit "$issue" --body-file "$report"
          else
            gh label create "$label" --force
            gh issue create --title "Drift in $STACK" --label "$label" --body-file "$report"
          fi
          exit "$status"
