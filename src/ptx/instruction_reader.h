// PTX ISA, "Instruction Statements" and "Instruction Operands".
#pragma once

#include "ptx/lexer.h"
#include "ptx/module.h"
#include "ptx/scopes.h"

namespace warpgrind::ptx {

// The `p` or `!p` after an `@`.
Operand read_guard(Lexer& lexer, const Scopes& scopes);

// Reads from the opcode to the `;`. A name that is not in scope becomes a `symbol`, a label's too.
void read_instruction(Lexer& lexer, const Scopes& scopes, Instruction& instruction);

}  // namespace warpgrind::ptx
