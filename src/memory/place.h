// Where something happened, in host or device code.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpgrind {

// Return addresses in the checked program, innermost first.
using HostStack = std::vector<uintptr_t>;

// A line of device source with the calls that led to it. Findings and unset values refer to sites after their module
// has gone, so all sites live in one table of the process. Loading the same code again adds none.
struct Site {
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
  const Site* caller = nullptr;
};

// In a `HostStack`, a line of Python is its site with the top bit set.
inline uintptr_t script_frame(const Site* site) { return reinterpret_cast<uintptr_t>(site) | uintptr_t{1} << 63; }
// Null for a return address.
inline const Site* script_site(uintptr_t frame) {
  return frame >> 63 != 0 ? reinterpret_cast<const Site*>(frame << 1 >> 1) : nullptr;
}

// The compiler's built-in functions, such as `sinf`, which unoptimised code calls and which have no source. PTX with no
// line information at all gets its own lines from the parser, so it does not count.
inline bool is_built_in(const Site* site) { return site != nullptr && site->line == 0 && site->file.empty(); }

// Equal sites give the same object, with copies of their texts. The caller must come from here too.
const Site* intern_site(Site site);
// The chain of `site`, continued with that of `caller`.
const Site* site_called_from(const Site* site, const Site* caller);

}  // namespace warpgrind
