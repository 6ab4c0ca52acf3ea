#pragma once

#include <string>

#include "finding/finding.h"
#include "report/rank.h"
#include "report/source_files.h"

namespace warpgrind {

// The variable that an allocation ends up in, read from the source of the user's own frames, innermost first.
// It follows the pointer out of helpers that return it or store it through a parameter. Empty where that fails.
// `ranks` are among the calls that have allocated.
std::string buffer_name(const Stack& allocating_frames, SourceFiles& files, const Ranks& ranks);

// What a kernel calls the host variable `buffer`, which the launch passes to it. Empty where the source does not tell.
std::string parameter_for(std::string_view buffer, const Frame& launch, const Frame& in_kernel, SourceFiles& files);

}  // namespace warpgrind
