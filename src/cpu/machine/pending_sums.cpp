#include "cpu/machine/tallies.h"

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

std::byte* Tallies::stand_in_for(Allocation& allocation, uint32_t width, uint32_t count) {
  if (allocation.size > largest_allocation) return nullptr;
  auto tally = std::ranges::find(tallies_, &allocation, &Tally::allocation);
  if (tally == tallies_.end()) tally = tallies_.insert(tally, {&allocation, width});
  tally->additions += count;
  if (tally->sums.size() == 0 && tally->additions * bytes_per_addition >= allocation.size)
    tally->sums = Pages(allocation.size);
  return tally->sums.data();
}

void Tallies::hand_in() {
  for (const Tally& tally : tallies_)
    (tally.width == sizeof(uint64_t) ? add_to<uint64_t> : add_to<uint32_t>)(*tally.allocation, tally.sums);
  tallies_.clear();
}

}  // namespace warpgrind::cpu
