// Assertions about our own code. A program's mistakes are findings, and never come here.
//
// A failed assertion throws, and the run ends as `not-checked`. CHECK is always on. DCHECK is for hot paths, and is on
// in the `dev`, `asan` and `tsan` presets.
#pragma once

#include <string_view>

namespace warpgrind {

#ifdef NDEBUG
inline constexpr bool is_debug_build = false;
#else
inline constexpr bool is_debug_build = true;
#endif

// Throws std::logic_error.
[[noreturn, gnu::cold]] void fail_check(std::string_view claim, const char* file, int line);

}  // namespace warpgrind

#define CHECK(condition) ((condition) ? void() : ::warpgrind::fail_check(#condition, __FILE__, __LINE__))
#define DCHECK(condition) (::warpgrind::is_debug_build ? CHECK(condition) : void())
