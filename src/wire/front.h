// How programs that were not built for checking find what they need. `python/warpgrind_hooks` reads these too.
#pragma once

namespace warpgrind {

// Paths of NVIDIA's NVRTC to try, with colons between them.
inline constexpr const char* nvrtc_variable = "WARPGRIND_NVRTC";
// A folder for the sources and caches of code that is compiled while the program runs.
inline constexpr const char* generated_variable = "WARPGRIND_GENERATED";
// `-G` or `-lineinfo`, for that code.
inline constexpr const char* debug_flag_variable = "WARPGRIND_DEBUG_FLAG";
// With `--device gpu`, the path of NVIDIA's own driver library.
inline constexpr const char* driver_variable = "WARPGRIND_DRIVER";
// A file of this name marks that folder.
inline constexpr const char* generated_marker = "generated-by-warpgrind";

}  // namespace warpgrind
