// PTX ISA, "Kernel and Function Directives".
#pragma once

#include "ptx/debug_text.h"
#include "ptx/declaration.h"
#include "ptx/lexer.h"
#include "ptx/module.h"

namespace warpgrind::ptx {

// Reads a declaration or definition, from its `.entry` or `.func`.
Function read_function(Lexer& lexer, Allowance& allowance, FunctionDebugText& debug);

}  // namespace warpgrind::ptx
