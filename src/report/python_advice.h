#pragma once

#include <optional>
#include <string>

#include "report/report.h"
#include "report/source_files.h"

namespace warpgrind {

// The help for a finding of a Python program in the terms of its framework. Nothing where that for CUDA C++ holds.
std::optional<std::string> advise_in_python(const Entry& entry, SourceFiles& files);

// The variable that a line of Python assigns to. Empty where it is no plain assignment.
std::string assigned_variable(const Frame& frame, SourceFiles& files);

}  // namespace warpgrind
