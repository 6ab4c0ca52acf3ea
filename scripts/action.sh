#!/usr/bin/env bash
# The steps of action.yml, which passes its inputs in the environment.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# The wheel of the release that the workflow names, or else one built from the action's own files.
fetch_wheel() {
  if [[ ${ACTION_REF:-} == v* ]] &&
    gh release download "$ACTION_REF" --repo "$ACTION_REPOSITORY" --pattern '*.whl' --dir "$1" --clobber >&2; then
    echo "$1"/*.whl
  else
    echo "warpgrind: no released wheel for this ref, so one is built, which takes some minutes" >&2
    "$root/dev" wheel >&2 && echo "$root"/build/dist/*.whl
  fi
}

install() {
  local home=$RUNNER_TEMP/warpgrind extra=
  [[ -n ${WHEEL:-} ]] || WHEEL=$(fetch_wheel "$home/wheel")
  command -v "${WARPGRIND_NVCC:-nvcc}" >/dev/null || extra='[nvcc]'
  python3 -m venv "$home/venv"
  "$home/venv/bin/pip" install --quiet --disable-pip-version-check "$WHEEL$extra"
  # The environment's own `python` must not come before the workflow's.
  mkdir -p "$home/bin"
  ln -sf "$home/venv/bin/warpgrind" "$home/bin"
  echo "$home/bin" >>"$GITHUB_PATH"
}

# `bash -e` passes over a failure before `&&` or `||`, so warpgrind's own status is kept apart.
check() {
  STATUS_FILE=$(mktemp)
  export STATUS_FILE
  trap 'rm -f "$STATUS_FILE"' EXIT
  echo "sarif=$(realpath "$SARIF")" >>"$GITHUB_OUTPUT"
  # shellcheck disable=SC2016
  bash -e -o pipefail -c 'checked() {
      local status=0
      warpgrind run --sarif "$SARIF" "$@" || status=$?
      echo "$status" >"$STATUS_FILE"
      return "$status"
    }
    checked '"$RUN"
  exit "$(<"$STATUS_FILE")"
}

"$1"
