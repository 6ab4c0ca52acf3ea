// The GPU architectures that warpgrind knows. No other file states a compute capability or a limit of one.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace warpgrind {

// CUDA C++ Programming Guide, "Technical Specifications per Compute Capability". A default is the same for all rows.
struct Architecture {
  uint32_t number = 0;  // 80 for compute capability 8.0.
  // False where only the limits are known, so that a program which needs them gets `unsupported` and not an error.
  bool is_modelled = false;

  uint32_t multiprocessors = 0;  // Of the GPU that stands for this architecture.
  uint32_t threads_per_multiprocessor = 0;
  uint32_t blocks_per_multiprocessor = 0;
  uint32_t shared_per_multiprocessor = 0;
  uint32_t shared_per_block_opted_in = 0;

  uint32_t shared_per_block = 48 << 10;
  uint32_t shared_reserved_per_block = 1 << 10;
  uint32_t threads_per_block = 1024;
  std::array<uint32_t, 3> largest_block = {1024, 1024, 64};
  std::array<uint32_t, 3> largest_grid = {0x7FFF'FFFF, 65535, 65535};

  // `8.0`
  std::string capability() const;
  // `sm_80` and `compute_80`, as nvcc's `-arch` takes them.
  std::string real_name() const;
  std::string virtual_name() const;
  // On one multiprocessor. Registers are left out, since PTX does not tell how many a kernel needs.
  uint32_t blocks_that_fit(uint64_t threads, uint64_t static_shared_bytes, uint64_t dynamic_shared_bytes) const;
};

// The one that a program built for `wanted` is checked as: the newest modelled one up to it, or else the oldest.
// 0 stands for a build that names none.
const Architecture& modelled_architecture(uint32_t wanted = 0);
const Architecture& newest_modelled_architecture();
const Architecture& newest_known_architecture();

}  // namespace warpgrind
