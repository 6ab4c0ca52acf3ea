// Leaves that stand for something only the finished routine knows are replaced here with what ops can work with.
#pragma once

#include "cpu/ir/ir.h"

namespace warpgrind::cpu {

// Gives storage in `routine` to the locals that are still in memory, and makes their addresses numbers.
void place_locals(ir::Function& function, Routine& routine, bool is_kernel);
// Makes each undefined value, outside of phis, the result of an instruction right before its use.
void materialize_undefined(ir::Function& function);
OriginId origin_of_unset(const ir::Function& function, ir::Value undefined);

}  // namespace warpgrind::cpu
