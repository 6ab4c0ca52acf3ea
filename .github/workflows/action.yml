name: action
on: [push, pull_request]
permissions:
  contents: read

jobs:
  example:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - id: warpgrind
        uses: ./
        continue-on-error: true
        with:
          run: examples/row-replace/broken.cu
      - name: The overrun fails the step and is in the SARIF
        env:
          OUTCOME: ${{ steps.warpgrind.outcome }}
          SARIF: ${{ steps.warpgrind.outputs.sarif }}
        run: |
          test "$OUTCOME" = failure
          jq --exit-status 'any(.runs[0].results[]; .ruleId == "out-of-bounds")' "$SARIF"
