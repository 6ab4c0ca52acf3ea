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
  wheel:
    description: The path of a wheel to install, in place of that of the action's own release
    default: ""

outputs:
  sarif:
    description: The absolute path of the SARIF file, which is written whether or not errors are found
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install warpgrind
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'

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
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" check'
