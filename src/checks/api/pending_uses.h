// The uses of memory by work that the host has not waited for. Each question costs about as much as its answer is long,
// so a program may have any number of streams.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "model/work.h"

namespace warpgrind::checks {

struct PendingUse {
  MemoryUse use;
  std::shared_ptr<const Occurrence> by;
  bool host_may_race = false;
  // Where it stands for several uses along one timeline, of which `by` made the last: the first of them.
  Stamp oldest = by->stamp;
  uint64_t number = 0;              // Counts the uses as they are added.
  bool is_watched = host_may_race;  // Until a race with the host has been reported.
};

class PendingUses {
 public:
  // Chooses among the four sorts of use.
  using Sorts = bool (*)(const MemoryUse& sort, const MemoryUse& other);

  // Beyond a limit, the oldest alike uses of an allocation along one timeline are merged.
  void add(PendingUse use);
  void remove(const PendingUse& use);

  // Those whose extent meets that of `use` and for which `sorts(it, use)` holds. The latest comes first.
  std::vector<PendingUse*> near(const MemoryUse& use, Sorts sorts);
  std::vector<PendingUse*> near(const Allocation& allocation, ByteRange extent);
  // The same for those of its own sort on one timeline, the oldest first.
  std::vector<PendingUse*> alike(const PendingUse& use);
  bool has_any(const Allocation& allocation) const { return by_allocation_.contains(&allocation); }
  // Whether some use of the allocation decides a branch.
  bool has_flags(const Allocation& allocation) const;
  // Whether the timeline has one with a serial above `after`, up to that of `last`.
  bool has_any(uint64_t after, Stamp last) const;
  // Takes out those of `last` and all before it on its timeline.
  std::vector<PendingUse> take_until(Stamp last);

 private:
  // Within a shelf, extents differ in size by a factor of two at most, so those that meet a range start close to it.
  using Shelf = std::map<std::pair<uint64_t, uint64_t>, PendingUse*>;  // By start and number.
  using ShelfKey = std::tuple<bool, bool, int>;  // Whether it writes, is strong; the size's width.
  using ChainKey = std::tuple<uint64_t, bool, bool, bool>;
  struct OfAllocation {
    std::map<ShelfKey, Shelf> shelves;
    std::map<ChainKey, std::vector<PendingUse*>> chains;
    size_t flags = 0;
  };
  using Place = std::tuple<uint64_t, uint64_t, uint64_t>;  // Timeline, serial and number.

  static ShelfKey shelf_key(const MemoryUse& use);
  static ChainKey chain_key(const PendingUse& use);
  std::vector<PendingUse*> find(const Allocation& allocation, const MemoryUse& use, Sorts sorts);
  void shelve(PendingUse& use);
  void unshelve(const PendingUse& use);
  void merge(PendingUse& earlier, PendingUse& later);

  std::map<Place, PendingUse> uses_;
  std::unordered_map<const Allocation*, OfAllocation> by_allocation_;
  uint64_t added_ = 0;
};

}  // namespace warpgrind::checks
