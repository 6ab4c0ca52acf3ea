// PTX ISA, "Variables".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/lexer.h"
#include "ptx/module.h"

namespace warpgrind::ptx {

// What a module may still declare, so that a short text cannot ask for much memory.
struct Allowance {
  uint64_t registers = 0;
  uint64_t initial_bytes = 0;
};

// The directives that the names of one declaration share: `.align 8 .v2 .f32`.
struct Qualifiers {
  Type type = Type::b8;
  uint32_t vector_length = 1;
  uint32_t alignment = 0;  // 0 where it is not stated.
  bool managed = false;
};

struct Declared {
  std::string_view name;  // Points into the text, so it outlives any move of `variable`.
  Variable variable;
};

std::optional<Space> space_declared_by(std::string_view directive);
Qualifiers read_qualifiers(Lexer& lexer);
// One name, with its array bounds and initialiser.
Declared read_variable(Lexer& lexer, Space space, const Qualifiers& qualifiers, Allowance& allowance);

}  // namespace warpgrind::ptx
