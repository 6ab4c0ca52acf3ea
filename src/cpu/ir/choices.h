// Branches that only choose between values, as `?:`, `a && b` and the math functions do in unoptimised code.
//
// An optimiser would make selects of them. So an undefined condition is no fault yet: it spoils what was chosen, and
// the program may still discard that.
#pragma once

#include <optional>
#include <vector>

#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

struct Choice {
  BlockId join = no_block;      // Where all paths from the branch meet.
  std::vector<Value> outcomes;  // Its phis that depend on the path.
};

// Needs a function that has been laid out.
class ChoiceFinder {
 public:
  // Whether a path that sleeps or reads the clock still counts as only choosing.
  enum class Time : bool { matters, may_pass };

  explicit ChoiceFinder(const Function& function, Time time = Time::matters);

  // Nothing where the branch at the end of `start` decides whether something happens, or how often a loop turns.
  std::optional<Choice> find(BlockId start) const;

 private:
  const Function& function_;
  // By block.
  std::vector<bool> only_computes_;
  std::vector<bool> is_never_reached_;
};

}  // namespace warpgrind::cpu::ir
