#pragma once

#include <string_view>

#include "ptx/module.h"
#include "ptx/parse_error.h"

namespace warpgrind::ptx {

// Throws ParseError where the text is malformed or passes a limit of ptx/limits.h. A statement in a function's body
// that cannot be read only becomes an `unreadable` instruction, and damaged debug sections only cost names.
// The module does not refer to `text`.
Module parse(std::string_view text);

}  // namespace warpgrind::ptx
