#include "arch/architecture.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpgrind {
namespace {

// Oldest first.
constexpr std::array architectures = {
    // An A100.
    Architecture{.number = 80,
                 .is_modelled = true,
                 .multiprocessors = 108,
                 .threads_per_multiprocessor = 2048,
                 .blocks_per_multiprocessor = 32,
                 .shared_per_multiprocessor = 164 << 10,
                 .shared_per_block_opted_in = 163 << 10},
    // An H100.
    Architecture{.number = 90,
                 .multiprocessors = 132,
                 .threads_per_multiprocessor = 2048,
                 .blocks_per_multiprocessor = 32,
                 .shared_per_multiprocessor = 228 << 10,
                 .shared_per_block_opted_in = 227 << 10},
};

uint64_t units_of(uint64_t amount, uint64_t unit) { return (amount + unit - 1) / unit; }

}  // namespace

std::string Architecture::capability() const { return fmt::format("{}.{}", number / 10, number % 10); }

std::string Architecture::real_name() const { return fmt::format("sm_{}", number); }

std::string Architecture::virtual_name() const { return fmt::format("compute_{}", number); }

uint32_t Architecture::blocks_that_fit(uint64_t threads, uint64_t static_shared_bytes,
                                       uint64_t dynamic_shared_bytes) const {
  constexpr uint64_t thread_unit = 32;
  constexpr uint64_t shared_unit = 128;
  if (threads == 0 || threads > threads_per_block || dynamic_shared_bytes > shared_per_block_opted_in) return 0;
  const uint64_t shared = static_shared_bytes + dynamic_shared_bytes + shared_reserved_per_block;
  return std::min({uint64_t{blocks_per_multiprocessor},
                   threads_per_multiprocessor / thread_unit / units_of(threads, thread_unit),
                   shared_per_multiprocessor / shared_unit / units_of(shared, shared_unit)});
}

const Architecture& modelled_architecture(uint32_t wanted) {
  const Architecture* chosen = nullptr;
  for (const Architecture& row : architectures) {
    if (row.is_modelled && (chosen == nullptr || row.number <= wanted)) chosen = &row;
  }
  return *chosen;
}

const Architecture& newest_modelled_architecture() { return modelled_architecture(UINT32_MAX); }

const Architecture& newest_known_architecture() { return architectures.back(); }

}  // namespace warpgrind
