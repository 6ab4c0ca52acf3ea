#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/compile/ir.h"

namespace warpgrind::cpu::ir {

// Registers of the two widths are numbered apart. Lanes that wait elsewhere keep their values in the same registers,
// so a register must never change its layout.
struct RegisterAssignment {
  static constexpr uint32_t none = ~0U;

  std::vector<uint32_t> number;             // By value.
  std::array<uint32_t, 2> count{};          // Narrow and wide.
  std::vector<std::vector<Value>> live_in;  // By block, without its phis.
  std::unordered_map<const Instruction*, std::vector<Value>> live_across_call;
};

// Gives each value that an instruction of the laid-out function defines a register, reusing them as soon as it can
// so that a block's registers stay in the cache.
RegisterAssignment assign_registers(const Function& function);

}  // namespace warpgrind::cpu::ir
