// The shape of a function's control flow.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

// Drops unreachable blocks and renumbers the rest in reverse post-order: only an edge that closes a cycle leads to a
// block that is not later than its source.
void order_blocks(Function& function);

// Needs ordered blocks.
class Dominators {
 public:
  explicit Dominators(const Function& function);

  BlockId parent(BlockId block) const { return parent_[block]; }
  bool dominates(BlockId above, BlockId below) const { return position_[below] - position_[above] < size_[above]; }
  // Each block comes right before those that it dominates.
  std::vector<BlockId> preorder() const;

 private:
  std::vector<BlockId> parent_;
  std::vector<uint32_t> position_;
  std::vector<uint32_t> size_;
};

// Blocks `header` to `latch`, in a function that has been laid out.
struct Loop {
  BlockId header = 0;
  BlockId latch = 0;

  bool holds(BlockId block) const { return header <= block && block <= latch; }
};

// Orders the blocks so that running the lanes at the earliest block first makes diverged lanes meet again: the blocks
// of a loop are contiguous, and it has one backward edge, from an unconditional jump at its end. No conditional
// branch leads to a block with phis. Gives the loops in the order of their ends, so inner ones first.
std::vector<Loop> lay_out(Function& function);

}  // namespace warpgrind::cpu::ir
