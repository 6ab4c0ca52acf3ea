// A block's sixteen numbered barriers. PTX ISA, "Parallel Synchronization and Communication Instructions: bar,
// barrier".
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/base/op.h"
#include "cpu/machine/register_shadow.h"
#include "model/faults.h"

namespace warpgrind::cpu {

class Block;
class Warp;

// In `Op::immediate`.
struct BarrierForm {
  enum class Action : uint8_t { sync, arrive, count_true, all_true, any_true };

  Action action = Action::sync;
  bool aligned = false;  // All threads must reach the same instruction, as for `__syncthreads`.

  bool counts_turns = false;
  uint8_t padding = 0;
  uint32_t id = 0;  // Unique in the kernel, or 0.

  // The inputs are the barrier's number, the thread count or 0 for the whole block, a number for the turn of the loops
  // around it, and any predicate.
  static constexpr size_t turn_input = 2;
  static constexpr size_t vote_input = 3;

  uint64_t packed() const { return std::bit_cast<uint64_t>(*this); }
  static BarrierForm of(uint64_t immediate) { return std::bit_cast<BarrierForm>(immediate); }
};

class Barriers {
 public:
  static constexpr uint32_t count = 16;

  explicit Barriers(Block& block) : block_(block) {}

  void reset();
  const Op* arrive(const Op* op, Warp& warp);
  void note_passers(const Op* op, const Warp& warp);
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
    std::optional<uint32_t> turn;
    bool in_different_turns = false;
    std::array<LaneMask, warp_size> arrived{};  // By warp; kept only where a thread count is given.
  };

  uint32_t arrived_in_whole_warps(const Barrier& barrier) const;
  void release(uint32_t number);
  void check_meeting(const Barrier& barrier);

  Block& block_;
  uint32_t in_use_ = 0;  // A bit for each barrier with arrivals.
  std::array<Barrier, count> barriers_;
  // Since the whole block last met: the threads that have gone on to access memory, at each place.
  std::vector<std::pair<const Op*, Threads>> passers_;
};

}  // namespace warpgrind::cpu
