name: warpgrind
description: Check a CUDA program for memory errors, races and API misuse, on a runner with no GPU

inputs:
  run:
    description: What follows `warpgrind run`, as in a shell; sources with their flags, or a command
    required: true
  build:
    description: Shell commands to run first, with `warpgrind` on the PATH
    default: ""
  sarif:
    description: Where to write the findings, from the working directory
    default: warpgrind.sarif
  working-directory:
    description: Where to build and run
    default: .

outputs:
  sarif:
    description: The absolute path of the SARIF file, which is written whether or not errors are found
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install warpgrind
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/dev" build
        echo "$GITHUB_ACTION_PATH/build/bin" >> "$GITHUB_PATH"

    - name: Build for checking
      if: inputs.build != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BUILD: ${{ inputs.build }}
      run: bash -e -o pipefail -c "$BUILD"

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RUN: ${{ inputs.run }}
        SARIF: ${{ inputs.sarif }}
      run: |
        echo "sarif=$(realpath "$SARIF")" >> "$GITHUB_OUTPUT"
        bash -c "warpgrind run --sarif \"\$SARIF\" $RUN"
