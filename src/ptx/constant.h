// PTX ISA, "Constants".
#pragma once

#include <cstdint>

#include "ptx/lexer.h"
#include "ptx/module.h"

namespace warpgrind::ptx {

// An integer expression or a floating-point literal, as an operand of kind `integer`, `f32` or `f64`.
Operand read_constant(Lexer& lexer);
int64_t read_integer_expression(Lexer& lexer);
// The `+4` or `-4` that may follow a name; 0 where there is none.
int64_t read_offset(Lexer& lexer);

}  // namespace warpgrind::ptx
