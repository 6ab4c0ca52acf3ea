#pragma once

#include <cstdint>
#include <string_view>

#include "finding/finding.h"

namespace warpgrind {

// Bytes of a line.
struct Stretch {
  size_t start = 0;
  size_t end = 0;
};

// What to underline at run time, where debug information tells no more than the start of a statement (`column`, from
// 1, or 0): the one expression that does to the subject what it says, such as `tile[t]`, or else the statement.
Stretch statement_stretch(std::string_view line, uint32_t column, const Subject& subject);
// What to underline where a compiler gave the exact column: the name, call or character there.
Stretch expression_stretch(std::string_view line, uint32_t column);

}  // namespace warpgrind
