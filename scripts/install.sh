# shellcheck shell=bash disable=SC2034,SC2154
# What ./dev installs, and how. It is sourced there, after `root` and `tools` are set.
#
# The tools come from Debian's packages where those are there already or we are root, as in a container. Everywhere else
# they come from conda-forge, into .cache/environment. Nothing ever asks for a password.

build_packages=(g++ cmake ninja-build python3 libcli11-dev libfmt-dev nlohmann-json3-dev libdw-dev libhwy-dev
  libxxhash-dev libzstd-dev liblz4-dev libutf8proc-dev libeigen3-dev libgtest-dev libgmock-dev clang-22 libclang-22-dev)
test_packages=(make meson git patch libclang-rt-22-dev)
# Without a browser the test of the web page is skipped, which spares most contributors a large download.
[[ ${WARPGRIND_TEST_REQUIRE:-} != *browser* ]] || test_packages+=(chromium)
# Triton compiles its launchers against Python's headers.
[[ ${WARPGRIND_TEST_REQUIRE:-} != *frameworks* ]] || test_packages+=(python3-dev python3-venv)
bench_packages=(valgrind gnuplot-nox pocl-opencl-icd ocl-icd-opencl-dev)
lint_packages=(git clang-format-22 clang-tidy-22 shellcheck)
python_tools=(ruff==0.17.8 mypy==2.5.0)
environment=$root/.cache/environment
# NVIDIA's own wheels, for a machine with no CUDA toolkit. pyproject.toml names the same version.
toolkit_wheels=('cuda-toolkit[nvcc,crt,nvvm,cudart,cccl]==13.5.*')
library_wheels=('nvidia-cublas==13.1.*' 'nvidia-curand==10.4.*')
toolkit=$root/.cache/toolkit/nvidia/cu13

missing_packages() {
  local package installed
  installed=$'\n'$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)$'\n'
  for package; do
    [[ $installed == *$'\n'"installed $package"$'\n'* ]] || echo "$package"
  done
}

uses_debians_packages() {
  [[ ${WARPGRIND_DEV:-} != conda && ! -e $root/build/uses-conda ]] && command -v dpkg-query >/dev/null || return 1
  [[ -n $(missing_packages "${build_packages[@]}") ]] || return 0
  ((EUID == 0)) && apt-get update -qq >&2 && apt-cache show libclang-22-dev &>/dev/null
}

apt_install() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    echo "dev: going on without ${missing[*]}; WARPGRIND_DEV=conda takes the tools from conda-forge instead" >&2
    return
  fi
  echo "dev: installing ${missing[*]}" >&2
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Takes Debian's names. The environment holds the counterparts of all that building, testing and linting need.
install_packages() {
  if uses_debians_packages; then
    apt_install "$@"
  else
    enter_environment
    mkdir -p "$root/build" && touch "$root/build/uses-conda"
  fi
}

pip_install() {
  if [[ ! -x $tools/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$tools"
  fi
  "$tools/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

install_python_tools() { pip_install "${python_tools[@]}"; }

# conda_install PREFIX SPEC...
conda_install() {
  local prefix=$1 bootstrap=$root/.cache/rattler pip=(python3 -m pip)
  shift
  [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
  echo "dev: installing conda-forge's packages in $prefix" >&2
  rm -rf "$prefix"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  else
    # Debian's Python may have pip or venv without the other.
    "${pip[@]}" --version &>/dev/null || { pip_install pip && pip=("$tools/bin/pip"); }
    "${pip[@]}" install --quiet --disable-pip-version-check --upgrade --target "$bootstrap" py-rattler >&2
    PYTHONPATH=$bootstrap python3 "$root/scripts/create_environment.py" "$prefix" "$@"
  fi
  echo "$*" >"$prefix/.specs"
}

enter_environment() {
  local specs tool
  [[ $PATH != "$environment/bin:"* ]] || return 0
  mapfile -t specs < <(grep -v '^#' "$root/scripts/environment.txt")
  conda_install "$environment" "${specs[@]}"
  for tool in clang++ clang-tidy; do
    [[ -e $environment/bin/$tool-22 ]] || ln -s "$tool" "$environment/bin/$tool-22"
  done
  export PATH=$environment/bin:$PATH CMAKE_PREFIX_PATH=$environment CXX=g++
}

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

# The other toolkits that the tests try, where WARPGRIND_TEST_REQUIRE asks for them.
install_other_toolkits() {
  # NVIDIA's wheels of CUDA 12 have no nvcc.
  [[ ${WARPGRIND_TEST_REQUIRE:-} != *cuda12* ]] ||
    conda_install "$root/.cache/cuda12" cuda-version=12.9 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev
  [[ ${WARPGRIND_TEST_REQUIRE:-} != *wheels* || -e $root/.cache/wheels/nvidia/cu13/bin/nvcc ]] ||
    pip_install --upgrade --target "$root/.cache/wheels" "${toolkit_wheels[@]}"
}

# Some gigabytes, so only where WARPGRIND_TEST_REQUIRE asks for them.
install_frameworks() {
  local folder=$root/.cache/frameworks
  [[ ${WARPGRIND_TEST_REQUIRE:-} == *frameworks* ]] || return 0
  [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile --no-cache-dir \
    -r "$root/tests/python/requirements.txt" >&2
}

# The tests also compile against cuBLAS and cuRAND.
install_test_libraries() {
  [[ $(command -v nvcc) == "$toolkit/bin/nvcc" && ! -e $toolkit/include/cublas.h ]] || return 0
  pip_install --upgrade --no-deps --target "$root/.cache/libraries" "${library_wheels[@]}"
  cp -rlf "$root/.cache/libraries/nvidia/cu13/." "$toolkit"
}
