#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace warpgrind {

// Which of some calls on one line of host code is meant, from the left. `count` is 0 where that is unknown.
struct Rank {
  size_t index = 0;
  size_t count = 0;
};

// By file, as a report shows it, and line.
using Ranks = std::map<std::pair<std::string, uint32_t>, Rank>;

}  // namespace warpgrind
