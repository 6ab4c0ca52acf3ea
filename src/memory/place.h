// Where something happened, in host or device code.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpgrind {

// Return addresses in the checked program, innermost first.
using HostStack = std::vector<uintptr_t>;

// A line of device source with the calls that led to it. Sites belong to their module and live as long as the process.
struct Site {
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
  const Site* caller = nullptr;
};

// The chain of `site`, continued with that of `caller`. Equal arguments give the same object.
const Site* site_called_from(const Site* site, const Site* caller);

}  // namespace warpgrind
