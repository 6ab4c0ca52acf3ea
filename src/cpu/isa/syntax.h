// The notation in which forms state their spellings, close to that of the PTX manual:
//
//   .lo            always there             {.ftz}        optional
//   (.hi|.lo)      one of these             {.sat|.relu}  at most one of these
//   {.ftz:f32}     optional where one of the form's types is f32, otherwise absent
//   .type          the form's first type; so is .dtype, and .atype is its second
//   .rnd .irnd .cmp .ucmp .fcmp .bool .op2 .int .layout   any word of that class in syntax.cpp
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.h"

namespace warpgrind::cpu::isa {

std::string_view opcode_of(std::string_view syntax);

// Every spelling that `syntax` allows for these types.
std::vector<std::string> expand(std::string_view syntax, std::span<const ptx::Type> types);

// Equal for spellings that differ only in the order of their modifiers. The order of types and layouts matters.
std::string canonical(std::string_view spelling);

}  // namespace warpgrind::cpu::isa
