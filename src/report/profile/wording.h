// The words and figures of a profile, as the terminal and the web page share them.
#pragma once

#include <string>
#include <vector>

#include "finding/profile.h"

namespace warpgrind {

// `1,048,576` and `4.0 MiB`
std::string grouped(uint64_t number);
std::string size_text(uint64_t bytes);

using Cells = std::vector<std::string>;
Cells headings_of_counts();
Cells cells_of(const Counts& counts);
Cells cells_of(const ProfileChange& change);
// Whether people want to see it, or only the JSON has it.
bool is_telling(const ProfileChange& change);
// Its launches, resources and totals, a sentence each.
std::vector<std::string> facts_of(const KernelProfile& kernel, uint32_t architecture);
std::string fact_of(const CopyProfile& copy);

}  // namespace warpgrind
