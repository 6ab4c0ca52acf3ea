// The plain way to execute an access: lane by lane, with every fault and every undefined bit. The fast paths fall
// back on it, and are tested against it.
#pragma once

#include <array>
#include <mutex>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/machine/target.h"

namespace warpgrind::cpu {

class LaneAccess {
 public:
  // Finds the active lanes' addresses from the op's operands, reports those that are bad, and tells the checks.
  LaneAccess(const Op* op, Warp& warp);
  // The same for one lane and an address that no operand holds. `words` are what a write stores.
  LaneAccess(const Op* op, Warp& warp, uint32_t lane, Address address, const std::array<Datum, 4>* words = nullptr);

  // The lanes whose access is not skipped.
  LaneMask valid() const { return valid_; }
  Address address(uint32_t lane) const { return addresses_[lane]; }
  const Target& target(uint32_t lane) const { return targets_[target_of_[lane]].target; }
  uint64_t offset(uint32_t lane) const { return address(lane) - target(lane).base; }

  // The `index`th value of a lane; undefined where its access is skipped.
  Datum read(uint32_t lane, uint32_t index = 0);
  void write(uint32_t lane, uint32_t index, Datum datum);
  // The aligned word that an atomic or a `MemoryForm::enclosing_word` moves. Bytes of it that lie outside the object
  // count as defined. Only for a valid lane.
  struct Word {
    uint64_t offset = 0;
    uint32_t size = 0;
    uint32_t inside = 0;  // How many of its bytes belong to the object.
  };
  Word word(uint32_t lane) const;
  Datum read_word(uint32_t lane);

 private:
  struct Part {
    Target target;
    LaneMask lanes = 0;
  };

  void resolve(LaneMask lanes, const std::array<const std::byte*, 4>& values);
  void announce(const Part& part, const std::array<const std::byte*, 4>& values);
  void poison_skipped_store(uint32_t lane);
  bool changes_memory(const Part& part, const std::array<const std::byte*, 4>& values) const;

  Warp& warp_;
  const MemoryForm& form_;
  std::unique_lock<std::mutex> lock_;
  LaneMask valid_ = 0;
  OriginId origin_of_skipped_ = poison;
  std::array<Address, warp_size> addresses_;
  std::array<uint8_t, warp_size> target_of_;
  std::vector<Part> targets_;
};

inline Address address_in_lane(const Op* op, const Warp& warp, uint32_t lane) {
  const OpDetails& details = *op->details;
  const uint32_t index = warp.input<uint32_t>(op->slots[details.result_count + 1])[lane];
  const uint64_t extended = details.memory.signed_index ? sign_extend(index, 4) : index;
  return warp.input<uint64_t>(op->slots[details.result_count])[lane] + (extended * details.memory.scale) +
         op->immediate;
}

// A fast path stays within the object of its first lane, and no other worker sees a block's shared memory.
inline bool needs_lock(const Op* op, const Warp& warp) {
  return op->details->memory.access.is_strong() && warp.block().launch().program.facts.orders_memory &&
         !addresses::is_shared(address_in_lane(op, warp, first_lane(warp.active)));
}

const Op* run_plain_load(const Op* op, Registers& registers);
const Op* run_enclosing_word_load(const Op* op, Registers& registers);
const Op* run_plain_store(const Op* op, Registers& registers);
const Op* run_pointer_store(const Op* op, Registers& registers);

}  // namespace warpgrind::cpu
