name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write

jobs:
  wheel:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: ./dev wheel
      - name: The wheel alone finds a planted mistake
        run: |
          python3 -m venv "$RUNNER_TEMP/trial"
          "$RUNNER_TEMP/trial/bin/pip" install "$(echo build/dist/*.whl)[nvcc]"
          "$RUNNER_TEMP/trial/bin/warpgrind" doctor | tee "$RUNNER_TEMP/doctor.txt"
          grep -q '^ok  *source checks' "$RUNNER_TEMP/doctor.txt"
          grep -q '^warpgrind is ready' "$RUNNER_TEMP/doctor.txt"
      - run: gh release create "$GITHUB_REF_NAME" build/dist/*.whl --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
