// Finds the loops whose accesses can all be checked before they begin.
//
// Such a loop is one stretch and a branch back, which depends on a counter with a constant step. Each address moves by
// the same amount in every turn, so it is in bounds throughout if it is in the first turn and in the last.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "gpu/instrument/check_plan.h"

namespace warpgrind::gpu {

// How much a value grows from one turn to the next. Arithmetic wraps.
struct Stride {
  std::map<uint32_t, uint64_t> factors;  // By register. The loop writes none of these.
  uint64_t constant = 0;
};

struct CountedLoop {
  struct Walk {
    Check check;
    Stride stride;
  };

  // Positions in `Function::instructions`.
  uint32_t test = 0;  // The `setp` that decides the branch.
  uint32_t branch = 0;
  // Operands of the test.
  const ptx::Operand* counter = nullptr;
  const ptx::Operand* bound = nullptr;
  int64_t step = 0;
  bool runs_on_at_bound = false;
  std::vector<Walk> walks;
};

// By the position of their first instruction.
std::map<uint32_t, CountedLoop> plan_counted_loops(const ptx::Function& function, std::span<const Stretch> stretches);

}  // namespace warpgrind::gpu
