// The GPU architectures that warpgrind knows. No other file states a compute capability or a limit of one.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace warpgrind {

// CUDA C++ Programming Guide, "Technical Specifications per Compute Capability". A default is the same for all rows.
struct Architecture {
  uint32_t number = 0;  // 80 for compute capability 8.0.

  uint32_t multiprocessors = 0;  // Of the GPU that stands for this architecture.
  uint32_t threads_per_multiprocessor = 0;
  uint32_t blocks_per_multiprocessor = 0;
  uint32_t shared_per_multiprocessor = 0;
  uint32_t shared_per_block_opted_in = 0;

  uint32_t shared_reserved_per_block = 1 << 10;
  uint32_t shared_per_block = 48 << 10;
  uint32_t threads_per_block = 1024;
  std::array<uint32_t, 3> largest_block = {1024, 1024, 64};
  std::array<uint32_t, 3> largest_grid = {0x7FFF'FFFF, 65535, 65535};

  static constexpr uint32_t portable_cluster = 8;
  static constexpr uint32_t largest_cluster = 16;

  bool has_clusters() const { return number >= 90; }
  // `8.0`
  std::string capability() const;
  // `sm_80` and `compute_80`, as nvcc's `-arch` takes them.
  std::string real_name() const;
  std::string virtual_name() const;
  // On one multiprocessor. Registers are left out, since PTX does not tell how many a kernel needs.
  uint32_t blocks_that_fit(uint64_t threads, uint64_t static_shared_bytes, uint64_t dynamic_shared_bytes) const;
};

inline constexpr uint32_t oldest_modelled = 75;
// Later ones run the instructions that they share with this.
inline constexpr uint32_t newest_modelled = 90;

// The newest up to `wanted`. Where there is none, as for 0, it is 8.0.
const Architecture& modelled_architecture(uint32_t wanted = 0);
// Of two that a program was built for, whether the first is the one to run: the newest that is modelled, or failing
// that the oldest.
bool suits_better(uint32_t architecture, uint32_t other);

}  // namespace warpgrind
