#pragma once

#include <string>

#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

// One line for each instruction, for people to read. `v7` is a value, and `b2` a block.
std::string to_text(const Function& function);

}  // namespace warpgrind::cpu::ir
