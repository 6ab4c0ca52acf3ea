#include "cpu/machine/pending_sums.h"

#include <algorithm>
#include <atomic>

namespace warpgrind::cpu {
namespace {

// In a larger one, workers seldom meet.
constexpr uint64_t largest_allocation = uint64_t{4} << 20;
constexpr uint64_t bytes_per_addition = 16;

template <class Word>
void add_to(Allocation& allocation, const Pages& sums) {
  auto* const totals = reinterpret_cast<Word*>(allocation.data);
  for (size_t i = 0; i < sums.size() / sizeof(Word); ++i) {
    if (const Word sum = sums.data<Word>()[i]) std::atomic_ref(totals[i]).fetch_add(sum);
  }
}

}  // namespace

std::byte* PendingSums::stand_in_for(Allocation& allocation, uint32_t width, uint32_t count) {
  if (allocation.size > largest_allocation) return nullptr;
  auto pending = std::ranges::find(pending_sums_, &allocation, &PendingSum::allocation);
  if (pending == pending_sums_.end()) pending = pending_sums_.insert(pending, {&allocation, width});
  pending->additions += count;
  if (pending->sums.size() == 0 && pending->additions * bytes_per_addition >= allocation.size)
    pending->sums = Pages(allocation.size);
  return pending->sums.data();
}

void PendingSums::hand_in() {
  for (const PendingSum& pending : pending_sums_)
    (pending.width == sizeof(uint64_t) ? add_to<uint64_t> : add_to<uint32_t>)(*pending.allocation, pending.sums);
  pending_sums_.clear();
}

}  // namespace warpgrind::cpu
