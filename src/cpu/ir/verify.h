#pragma once

#include <span>
#include <string>

#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

// The first invariant of `ir.h` that the function breaks, in words; empty where it breaks none. `hoisted` holds the
// computations that have been taken out of its blocks, whose results are available everywhere.
std::string find_flaw(const Function& function, std::span<const Instruction> hoisted = {});

}  // namespace warpgrind::cpu::ir
