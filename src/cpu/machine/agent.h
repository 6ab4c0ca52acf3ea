// One errand of an agent. It is carried out at once, and the observers judge it as if it lasted until its wait.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {

// The names of a block's agents.
namespace agents {
// The copies that signal an mbarrier go by the name of that.
constexpr uint64_t bulk_reader(uint32_t thread) { return thread; }
constexpr uint64_t bulk_writer(uint32_t thread) { return 1024 + thread; }
constexpr uint64_t multiplier(uint32_t warpgroup) { return 2048 + warpgroup; }
}  // namespace agents

// Some bytes of one object that an errand touches.
struct Stretch {
  uint64_t offset = 0;
  uint64_t size = 0;
};

class Agent {
 public:
  // `lanes` start it.
  Agent(const Op* op, Warp& warp, LaneMask lanes) : op_(op), warp_(warp), lanes_(lanes) {}

  // Each of these three reports what is wrong, and then gives nothing or false.
  std::optional<Target> find(const MemoryForm& form, Address address, uint32_t alignment,
                             const TensorMap* through = nullptr) const;
  bool fits(const MemoryForm& form, const Target& target, Stretch bytes, const TensorMap* through = nullptr) const;
  bool require(bool holds, const BadOperand& fault) const;

  // Tells the observers and the footprints.
  void announce(Errand errand, const MemoryForm& form, const Target& target, std::span<const Stretch> stretches) const;
  // With their unset bits.
  void move(const Target& to, uint64_t to_offset, const Target& from, Stretch bytes) const;
  // Counts the errand's bytes towards the phase of a barrier, where `form` is its access.
  void signal(Errand errand, const MemoryForm& form, const Target& barrier, Address address, uint32_t bytes) const;

  const Site* site() const { return op_->details->site; }

 private:
  const Op* op_;
  Warp& warp_;
  LaneMask lanes_;
};

}  // namespace warpgrind::cpu
