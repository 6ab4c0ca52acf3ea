// The file `recorded.txt`: a line for each case, with its name, a tab, and what the GPU computed. That is a digest of
// all results where they must match bit for bit, and a share of the results themselves for an `.approx` form.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cases.h"

namespace warpgrind::isa_tests {

inline constexpr std::string_view recording_header = "# warpgrind instruction results, version 1";

// The summary of each case, by name. A missing file, or one of another version, holds none.
using Recording = std::map<std::string, std::string>;
Recording read_recording(const char* path);

std::string summarise(const Case& test, const Values& inputs, const Values& results);

// Says how `results` differ from what was recorded, if they do.
std::optional<std::string> compare(const Case& test, const Values& inputs, const Values& results,
                                   const std::string& recorded);

}  // namespace warpgrind::isa_tests
