#pragma once

#include <string_view>
#include <vector>

#include "finding/finding.h"
#include "source/outline.h"

namespace warpgrind::source {

// One `compile-error` for each cause behind the output of a failed nvcc, with the compiler's words in its notes.
// There is always at least one.
std::vector<Finding> explain_compile_errors(std::string_view output, const Outline& outline);

// The mistakes that nvcc only warns of, and that the run cannot see. In `warnings.cpp`.
std::vector<Finding> explain_compile_warnings(std::string_view output, const Outline& outline);

}  // namespace warpgrind::source
