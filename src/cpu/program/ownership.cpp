#include "cpu/program/ownership.h"

#include <algorithm>
#include <map>
#include <set>

#include "cpu/program/linear_index.h"

namespace warpgrind::cpu {
namespace {

using Access = AddressTerms::Access;
using Number = Interval::Number;

struct Site {
  LinearIndex index;
  LinearSum address;
  uint32_t width;
};

// What the sums have at one size of factor.
struct Digit {
  uint32_t coordinates = 0;
  bool has_others = false;
  Number constants = 0;  // How far the steps between the sites' constants reach.
};
using Digits = std::map<Number, Digit>;

Number magnitude(Number number) { return number < 0 ? -number : number; }

template <class RangeOf>
Interval hull(const std::vector<Site>& sites, RangeOf range_of) {
  Interval all = range_of(sites.front());
  for (const Site& site : sites) {
    const Interval range = range_of(site);
    all = {std::min(all.low, range.low), std::max(all.high, range.high)};
  }
  return all;
}

bool add_unknowns(std::vector<Site>& sites, Digits& digits) {
  for (size_t unknown = 0; unknown < unknowns::count; ++unknown) {
    const Interval range = hull(sites, [&](const Site& site) { return site.index.range_of(unknown); });
    const int64_t common = sites.front().address.factors[unknown];
    const bool is_coordinate = unknown < unknowns::first_loop;
    for (Site& site : sites) {
      int64_t& factor = site.address.factors[unknown];
      if (range.low == range.high) {
        site.address = site.address.plus({std::exchange(factor, 0)}, static_cast<int64_t>(range.low));
      } else if (is_coordinate && (factor != common || factor == 0)) {
        return false;
      } else if (!is_coordinate && factor != 0) {
        digits[magnitude(factor)].has_others = true;
      }
    }
    if (is_coordinate && range.low != range.high) ++digits[magnitude(common)].coordinates;
  }
  return true;
}

// Covers the constants with evenly spaced runs, then the starts of those with further runs, as an unrolled nest of
// loops has made them.
bool add_constants(const std::vector<Site>& sites, Digits& digits) {
  constexpr int max_levels = 4;
  std::set<Number> starts;
  for (const Site& site : sites) starts.insert(site.address.constant);
  for (int level = 0; level < max_levels && starts.size() > 1; ++level) {
    Number step = *starts.rbegin() - *starts.begin();
    for (auto at = starts.begin(); std::next(at) != starts.end(); ++at) step = std::min(step, *std::next(at) - *at);
    Number longest = 0;
    for (auto start = starts.begin(); start != starts.end(); ++start) {
      Number length = step;
      while (starts.erase(*start + length) != 0) length += step;
      longest = std::max(longest, length - step);
    }
    digits[step].has_others = true;
    digits[step].constants += longest;
  }
  return starts.size() == 1;
}

// How many bytes the digits below `size` can cover.
Number reach_below(Number size, const std::vector<Site>& sites, const Digits& digits) {
  const Interval sums = hull(sites, [&](const Site& site) {
    LinearSum low;
    std::ranges::transform(site.address.factors, low.factors.begin(),
                           [&](int64_t factor) { return magnitude(factor) < size ? factor : 0; });
    const Interval range = site.index.range_of(low);
    return Interval{range.low, range.high + site.width};
  });
  Number reach = sums.high - sums.low;
  for (const auto& [step, digit] : digits) reach += step < size ? digit.constants : 0;
  return reach;
}

bool tells_thread(std::vector<Site>& sites) {
  Digits digits;
  if (!add_unknowns(sites, digits) || !add_constants(sites, digits)) return false;
  // Sums that are this far apart could meet again by wrapping round.
  if (reach_below(Number{1} << 64, sites, digits) >= Number{1} << 62) return false;
  bool is_above_coordinate = false;
  Number loose = 0;  // The size of a digit just below that is no coordinate. Its multiples may run into it.
  for (const auto& [size, digit] : digits) {
    if (digit.coordinates + (digit.has_others ? 1 : 0) > 1) return false;
    is_above_coordinate |= digit.coordinates != 0;
    if (digit.has_others && (!is_above_coordinate || (loose != 0 && size % loose == 0))) continue;
    if (reach_below(size, sites, digits) > size) return false;
    loose = digit.has_others ? size : 0;
  }
  return true;
}

bool is_divided(const std::vector<const Access*>& accesses, const AddressTerms& terms, const Launch& launch) {
  std::vector<Site> sites;
  sites.reserve(accesses.size());
  for (const Access* access : accesses) {
    // A buffer that comes by two parameters is the race detector's business even within one thread.
    if (!access->is_ordinary || access->sources.parameter_offsets != accesses.front()->sources.parameter_offsets)
      return false;
    LinearIndex index(terms, launch, access->bounds);
    const std::optional<LinearSum> address = index.evaluate(access->address);
    if (!address) return false;
    sites.push_back({std::move(index), address->plus({static_cast<int64_t>(access->offset)}), access->width});
  }
  return tells_thread(sites);
}

}  // namespace

std::vector<const Allocation*> divided_among_threads(const AddressTerms& terms, const Launch& launch, bool tries_all) {
  constexpr uint64_t smallest_allocation = 64 << 10;
  const uint64_t fewest_threads = terms.loops.empty() ? 8192 : 512;
  if (!tries_all && launch.grid.count() < fewest_threads / launch.block.count()) return {};
  std::map<const Allocation*, std::vector<const Access*>> by_allocation;
  for (const Access& access : terms.accesses) {
    for (const Allocation* allocation : access.sources.allocations(launch.arguments)) {
      if (tries_all || allocation->size >= smallest_allocation) by_allocation[allocation].push_back(&access);
    }
  }
  std::vector<const Allocation*> divided;
  for (const auto& [allocation, accesses] : by_allocation) {
    if (std::ranges::any_of(accesses, &Access::writes) && is_divided(accesses, terms, launch))
      divided.push_back(allocation);
  }
  return divided;
}

}  // namespace warpgrind::cpu
