// PTX ISA, "Parallel Synchronization and Communication Instructions: mbarrier".
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "cpu/machine/target.h"
#include "model/faults.h"
#include "model/observer.h"

namespace warpgrind::cpu {

class Block;
struct SharedObject;

// The object's eight bytes, and the token that an arrival returns. All zeros but the counts is a new one.
struct MbarrierState {
  static constexpr uint32_t count_bits = 20;

  uint64_t pending : count_bits;
  uint64_t expected : count_bits;
  int64_t bytes : 23;  // Expected, and not yet come.
  uint64_t phase : 1;
};

// What a block's barriers have been through.
class Mbarriers {
 public:
  void clear() { histories_.clear(), unseen_.clear(); }
  Deadlock::Mbarrier describe(Address address, const SharedObject& object) const;
  Deadlock::Mbarrier& history_of(Address address) { return histories_[address]; }
  uint32_t next_errand() { return errands_++; }
  // Those whose last phase a copy has completed, and that nobody has tested since.
  std::set<Address>& unseen() { return unseen_; }

 private:
  std::map<Address, Deadlock::Mbarrier> histories_;
  std::set<Address> unseen_;
  uint32_t errands_ = 0;
};

// One turn at a barrier whose access has been checked. It may lie in another block of the cluster.
class Mbarrier {
 public:
  Mbarrier(Warp& warp, const Target& target, Address address, const Site* site);
  Mbarrier(const Mbarrier&) = delete;
  Mbarrier& operator=(const Mbarrier&) = delete;
  ~Mbarrier();

  // As observers know it.
  uint64_t name() const;
  UnsetBits unset() const { return old_.unset ? UnsetBits::whole(old_.unset.origin) : UnsetBits{}; }

  // Gives the token.
  uint64_t arrive(uint32_t lane, uint32_t count, bool is_relaxed);
  void drop(uint32_t count) { state_.expected -= count; }
  void expect_bytes(uint32_t count);
  void complete_bytes(uint32_t count);
  void take_copies(uint32_t lane);
  bool has_passed(LaneMask lanes, bool phase, bool is_relaxed);

 private:
  void complete_phase_if_due();

  Warp& warp_;
  const Target& target_;
  Block& owner_;
  uint64_t offset_;
  Address own_address_;  // As its owner has it.
  const Site* site_;
  Datum old_;
  MbarrierState state_;
};

}  // namespace warpgrind::cpu
