// Where values go: which branches they decide, and in which instructions they end.
#pragma once

#include <functional>
#include <vector>

#include "cpu/ir/choices.h"
#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

struct Fate {
  struct End {
    const Instruction* instruction = nullptr;
    bool is_verdict = false;  // What arrives is only the outcome of a comparison.
  };

  std::vector<BlockId> branches;  // Those that do more than choose between values.
  std::vector<End> ends;
  std::vector<const Instruction*> comparisons;  // Of the value itself, or of what was computed from it.
  bool is_complete = true;
};

// Needs a function that has been laid out. Valid until instructions are added or removed.
class Fates {
 public:
  explicit Fates(Function& function);

  // Null and `no_block` for a leaf.
  const Instruction* definition(Value value) const { return definitions_[value]; }
  BlockId home(Value value) const { return homes_[value]; }

  // Follows the results of `source` through computations, votes and shuffles, but not past what `absorbs` picks.
  Fate of(const Instruction& source, const std::function<bool(const Instruction&)>& absorbs = {}) const;

 private:
  struct Use {
    const Instruction* instruction = nullptr;  // Null for the branch at the end of the block.
    BlockId block = no_block;
  };

  std::vector<Instruction*> definitions_;
  std::vector<BlockId> homes_;
  std::vector<std::vector<Use>> uses_;
  ChoiceFinder choices_;
};

}  // namespace warpgrind::cpu::ir
