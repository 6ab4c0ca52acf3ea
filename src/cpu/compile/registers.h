#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

// Registers are numbered within four banks. Lanes that wait elsewhere keep their values in the same registers, so a
// register must never change its width. A fleeting value is computed and used up with no place between at which lanes
// can wait, so the registers of such values hold nothing but the running lanes'.
struct RegisterAssignment {
  static constexpr uint32_t none = ~0U;
  // The bits of a bank's number.
  static constexpr uint8_t wide = 1;
  static constexpr uint8_t fleeting = 2;
  static constexpr uint8_t bank_count = 4;

  std::vector<uint32_t> number;  // By value.
  std::vector<uint8_t> bank;     // By value.
  std::array<uint32_t, bank_count> count{};
  std::vector<std::vector<Value>> live_in;  // By block, without its phis.
  std::unordered_map<const Instruction*, std::vector<Value>> live_across_call;
};

// Gives each value that an instruction of the laid-out function defines a register, reusing them as soon as it can
// so that a block's registers stay in the cache.
RegisterAssignment assign_registers(const Function& function);

}  // namespace warpgrind::cpu::ir
