#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <tuple>

#include "memory/allocation.h"
#include "model/warp_access.h"

namespace warpgrind::race {

struct Race {
  struct Side {
    const AccessSite* access = nullptr;
    uint32_t block = 0;
    uint32_t thread = 0;
  };
  enum class Distance : uint8_t { same_warp, same_block, other_block };

  enum class Sort : uint8_t {
    unordered,
    half_fenced_lock,
    volatile_lock,
    // The write is ordered before the agent's start, but not in the agent's proxy.
    no_proxy_fence,
    // Here both sides are one access, which nothing keeps within the life of the block that has the memory.
    before_start,
    after_exit,
    // The remaining ones are mild: see `is_mild`.
    unfenced,
    same_value,
    // The write is ordered before the read, which need not see it.
    stale_cache,
    stale_if_restricted,
  };

  Side first;
  Side second;
  const MemoryObject* object = nullptr;
  uint64_t offset = 0;
  Sort sort = Sort::unordered;
  uint32_t owner = 0;  // For a race with a lifetime: the block.

  Distance distance() const;
  // Such a race explains no other finding, and gives way to a worse one between the same lines.
  bool is_mild() const { return sort >= Sort::unfenced; }
  bool is_with_lifetime() const { return sort == Sort::before_start || sort == Sort::after_exit; }
};

// The races between two accesses of the source on one object, shown by the one that says most about the cure.
struct RaceGroup {
  Race example;
  MemoryObject object;  // A copy: a block's objects end before its races are reported.
  uint64_t count = 0;
};

class Races {
 public:
  using Key = std::tuple<uint32_t, uint32_t, Address>;

  void add(const Race& race);
  // Empties `other`. Gives whether that brought a new group, or a worse race for a known one.
  bool absorb(Races& other);
  bool empty() const { return groups_.empty(); }
  const std::map<Key, RaceGroup>& groups() const { return groups_; }

 private:
  bool add(const Key& key, const Race& race, const MemoryObject& object, uint64_t count);

  std::map<Key, RaceGroup> groups_;
};

// Whether `a` tells more than `b`, or as much and about earlier threads.
bool is_better_example(const Race& a, const Race& b);

}  // namespace warpgrind::race
