#pragma once

namespace warpgrind {

inline constexpr int exit_errors = 1;
inline constexpr int exit_timeout = 124;
inline constexpr int exit_not_checked = 125;

}  // namespace warpgrind
