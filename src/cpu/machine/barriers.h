// A block's sixteen numbered barriers. PTX ISA, "Parallel Synchronization and Communication Instructions: bar,
// barrier".
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/base/op.h"
#include "cpu/machine/register_shadow.h"
#include "cpu/program/barrier_form.h"
#include "model/faults.h"

namespace warpgrind::cpu {

class Block;
class Warp;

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
    UnsetBits unset;  // Of the votes.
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
