// What can be told from a source's text alone, before any compiler has accepted it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/code_text.h"

namespace warpgrind::source {

struct Include {
  size_t begin = 0;  // Of the name, with its quotes or brackets.
  size_t end = 0;
  std::string name;
  bool quoted = false;
  bool guarded = false;  // Under a condition on the compiler, such as `#ifdef __CUDACC__`.
};
std::vector<Include> includes_of(std::string_view text);

// Whether the text defines or launches kernels whichever compiler reads it.
bool holds_device_code(std::string_view text);

bool has_untyped_main(std::string_view text);

// Joins the `<< <` and `>> >` that editors make of a launch and that only nvcc accepts. Nothing else moves.
std::string with_joined_launches(std::string text);

}  // namespace warpgrind::source
