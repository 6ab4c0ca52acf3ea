// Pointers to local and shared variables that a launch has stored where other threads can read them.
//
// Such an address is the same number in every thread or block, and means a different variable in each. The store
// leaves the top bit undefined, which sends every load of it the plain way. For all but the owner, that sets the bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <set>
#include <tuple>

#include "cpu/base/addresses.h"

namespace warpgrind::cpu {

// Safe to use from any worker. A place is where we keep the pointer's last byte.
class PrivatePointers {
 public:
  static constexpr Address foreign_bit = Address{1} << 63;

  void note_store(const std::byte* place, Address pointer, uint64_t block, uint32_t thread) {
    const std::lock_guard lock(mutex_);
    owners_.emplace(place, block, addresses::is_local(pointer) ? thread : whole_block);
  }

  bool is_owner(const std::byte* place, uint64_t block, uint32_t thread) {
    const std::lock_guard lock(mutex_);
    return owners_.contains({place, block, thread}) || owners_.contains({place, block, whole_block});
  }

 private:
  static constexpr uint32_t whole_block = UINT32_MAX;

  std::mutex mutex_;
  std::set<std::tuple<const std::byte*, uint64_t, uint32_t>> owners_;
};

}  // namespace warpgrind::cpu
