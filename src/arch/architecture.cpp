#include "arch/architecture.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpgrind {
namespace {

// Oldest first, each with the GPU that stands for it.
constexpr auto architectures = std::to_array<Architecture>({
    {75, 40, 1024, 16, 64 << 10, 64 << 10, 0},   // T4
    {80, 108, 2048, 32, 164 << 10, 163 << 10},   // A100
    {86, 82, 1536, 16, 100 << 10, 99 << 10},     // RTX 3090
    {87, 16, 1536, 16, 164 << 10, 163 << 10},    // Jetson AGX Orin
    {89, 128, 1536, 24, 100 << 10, 99 << 10},    // RTX 4090
    {90, 132, 2048, 32, 228 << 10, 227 << 10},   // H100
    {100, 148, 2048, 32, 228 << 10, 227 << 10},  // B200
    {120, 170, 1536, 24, 100 << 10, 99 << 10},   // RTX 5090
});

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
                   shared_per_multiprocessor / shared_unit / std::max<uint64_t>(1, units_of(shared, shared_unit))});
}

const Architecture& modelled_architecture(uint32_t wanted) {
  const Architecture* chosen = &architectures[1];
  for (const Architecture& row : architectures) {
    if (row.number <= wanted) chosen = &row;
  }
  return *chosen;
}

bool suits_better(uint32_t architecture, uint32_t other) {
  if (other > newest_modelled) return architecture < other;
  return architecture > other && architecture <= newest_modelled;
}

}  // namespace warpgrind
