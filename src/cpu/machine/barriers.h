// A block's sixteen numbered barriers. PTX ISA, "Parallel Synchronization and Communication Instructions: bar,
// barrier".
#pragma once

#include <array>
#include <cstdint>

#include "cpu/machine/register_shadow.h"
#include "cpu/op.h"

namespace warpgrind::cpu {

class Block;
class Warp;

// In `Op::immediate`.
struct BarrierForm {
  enum class Action : uint8_t { sync, arrive, count_true, all_true, any_true };

  Action action = Action::sync;
  bool aligned = false;  // All threads must reach the same instruction, as for `__syncthreads`.

  uint64_t packed() const { return 2 * static_cast<uint64_t>(action) + (aligned ? 1 : 0); }
  static BarrierForm of(const Op* op) { return {static_cast<Action>(op->immediate / 2), op->immediate % 2 != 0}; }
};

class Barriers {
 public:
  static constexpr uint32_t count = 16;

  explicit Barriers(Block& block) : block_(block) {}

  void reset();
  // The op's inputs are the barrier's number, the thread count or 0 for the whole block, and any predicate.
  const Op* arrive(const Op* op, Warp& warp);
  // To be called when no warp can run, since an exit may complete a barrier too. True where it released one.
  bool release_if_all_arrived();

 private:
  struct Barrier {
    uint32_t threads = 0;
    uint32_t expected = 0;
    uint32_t true_votes = 0;
    Shade shade;  // Of the votes.
    const Op* first_op = nullptr;
    bool at_different_ops = false;
    std::array<LaneMask, warp_size> arrived{};  // By warp; kept only where a thread count is given.
  };

  uint32_t arrived_in_whole_warps(const Barrier& barrier) const;
  void release(uint32_t number);
  void report_divergence();

  Block& block_;
  uint32_t in_use_ = 0;  // A bit for each barrier with arrivals.
  std::array<Barrier, count> barriers_;
};

}  // namespace warpgrind::cpu
