// One case for each spelling of each instruction that computes registers from registers: its inputs, a kernel that runs
// it on a GPU, and the same run through our handlers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cpu/isa/semantics.h"

namespace warpgrind::isa_tests {

// Each is one thread's set of inputs.
inline constexpr uint32_t sample_count = 1024;

// Operand by operand, `sample_count` values each, zero-extended from the width of their register.
using Values = std::vector<uint64_t>;

struct Case {
  std::string name;  // The spelling with the counts of results and inputs: `add.s32 1:2`.
  const cpu::Semantics* semantics = nullptr;
  std::optional<uint32_t> constant;  // The last input, where PTX wants it written out.
};

std::vector<Case> all_cases();

// Every combination of edge values that fits, then seeded random ones.
Values inputs_of(const Case& test);

// A module with the kernel `test(inputs, results)`, for `sample_count` threads.
std::string kernel_of(const Case& test);

// Lanes outside `active` keep `untouched`.
inline constexpr uint64_t untouched = 0x5a5a5a5a5a5a5a5a;
Values run_on_cpu(const Case& test, const Values& inputs, cpu::SimdLevel level, LaneMask active = all_lanes);

// The bits that a register of this type has.
uint64_t register_mask(ptx::Type type);

}  // namespace warpgrind::isa_tests
