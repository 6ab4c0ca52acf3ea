# shellcheck shell=bash disable=SC2034,SC2154
# What ./dev installs, and how. It is sourced there, after `root` and `tools` are set.

build_packages=(g++ cmake ninja-build python3 libcli11-dev libfmt-dev nlohmann-json3-dev libdw-dev libhwy-dev
  libxxhash-dev libutf8proc-dev libeigen3-dev libgtest-dev libgmock-dev clang-22 libclang-22-dev)
test_packages=(make git patch)
# Without a browser the test of the web page is skipped, which spares most contributors a large download.
[[ ${WARPGRIND_TEST_REQUIRE:-} != *browser* ]] || test_packages+=(chromium)
bench_packages=(valgrind gnuplot-nox)
lint_packages=(git clang-format-22 clang-tidy-22 shellcheck)
python_tools=(ruff==0.17.8 mypy==2.5.0)
# NVIDIA's own wheels, for a machine with no CUDA toolkit.
toolkit_wheels=('nvidia-cuda-nvcc==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-nvvm==13.0.*' 'nvidia-cuda-runtime==13.0.*'
  'nvidia-cuda-cccl==13.0.*')
library_wheels=('nvidia-cublas==13.1.*' 'nvidia-curand==10.4.*')
toolkit=$root/.cache/toolkit/nvidia/cu13

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  local package installed missing=() available=()
  if ! command -v dpkg-query >/dev/null; then
    [[ -f $root/build/build.ninja ]] || echo "dev: install your system's counterparts of these Debian packages: $*" >&2
    return
  fi
  installed=$'\n'$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)$'\n'
  for package; do
    [[ $installed == *$'\n'"installed $package"$'\n'* || -f $root/.cache/unavailable/$package ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "dev: installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  for package in "${missing[@]}"; do
    if [[ $package != *clang*-22* ]] || apt-cache show "$package" >/dev/null 2>&1; then
      available+=("$package")
    else
      echo "dev: this system has no $package; without Clang 22 the checks on source text are left out" >&2
      mkdir -p "$root/.cache/unavailable" && touch "$root/.cache/unavailable/$package"
    fi
  done
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${available[@]}" >&2
}

pip_install() {
  if [[ ! -x $tools/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$tools"
  fi
  "$tools/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

install_python_tools() { pip_install "${python_tools[@]}"; }

# warpgrind looks in lib/warpgrind/toolkit when it finds no other nvcc.
install_toolkit() {
  local home
  if "${WARPGRIND_NVCC:-nvcc}" --version &>/dev/null; then return; fi
  for home in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda; do
    if [[ -n $home && -x $home/bin/nvcc ]]; then
      PATH=$PATH:$home/bin
      return
    fi
  done
  if [[ ! -e $toolkit/bin/nvcc ]]; then
    echo "dev: no nvcc found; installing NVIDIA's wheels, which are under NVIDIA's licence, in .cache/toolkit" >&2
    pip_install --upgrade --target "$root/.cache/toolkit" "${toolkit_wheels[@]}"
  fi
  mkdir -p "$root/build/lib/warpgrind"
  ln -sfn "$toolkit" "$root/build/lib/warpgrind/toolkit"
  PATH=$PATH:$toolkit/bin
}

# NVIDIA's wheels of CUDA 12 have no nvcc.
install_cuda_12() {
  [[ ${WARPGRIND_TEST_REQUIRE:-} == *cuda12* && ! -e $root/.cache/cuda12/bin/nvcc ]] || return 0
  micromamba create --yes --quiet --prefix "$root/.cache/cuda12" --channel conda-forge cuda-version=12.9 \
    cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev >&2
}

# The tests also compile against cuBLAS and cuRAND.
install_test_libraries() {
  [[ $(command -v nvcc) == "$toolkit/bin/nvcc" && ! -e $toolkit/include/cublas.h ]] || return 0
  pip_install --upgrade --no-deps --target "$root/.cache/libraries" "${library_wheels[@]}"
  cp -rlf "$root/.cache/libraries/nvidia/cu13/." "$toolkit"
}
