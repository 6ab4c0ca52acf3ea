# rattler-build build --recipe conda/recipe.yaml --channel conda-forge
package:
  name: warpgrind
  version: 0.1.0

source:
  path: ..

build:
  script:
    - >-
      cmake -S . -B conda-build -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF
      -DWARPGRIND_CUDA_INCLUDE_DIR="$PREFIX/targets/x86_64-linux/include"
    - cmake --build conda-build --parallel "$CPU_COUNT"
    - cmake --install conda-build

requirements:
  build:
    - gxx_linux-64 12.*
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
  host:
    - clangdev 22.*
    - libclang 22.*
    - cli11
    - eigen 3.4.*
    - elfutils
    - fmt 11.*
    - libhwy
    - libiconv
    - libutf8proc
    - lz4-c
    - nlohmann_json
    - xxhash
    - zstd
    - cuda-version 13.*
    - cuda-cudart-dev
    - cuda-driver-dev
    - cuda-crt-dev_linux-64
    - libcublas-dev
  ignore_run_exports:
    # NVIDIA's headers are only read; warpgrind stands in for the libraries.
    from_package: [cuda-cudart-dev, cuda-driver-dev, libcublas-dev, cuda-version, libhwy, xxhash]
  run:
    - clang-22
    - cuda-nvcc >=12.9
    - cuda-cudart-dev
    - gxx

tests:
  - script:
      - warpgrind doctor
      - warpgrind doctor | grep '^ok  *source checks'

about:
  summary: Runs a CUDA program, with or without a GPU, and says what is wrong with it
