// The one object of libwarpgrind_start.a. AddressSanitizer reads its options before any shared library of ours is in
// the way, so they must be in the program itself.
#include "host/build_flags.h"

extern "C" {
[[gnu::visibility("hidden")]] void warpgrind_start() {}

[[gnu::weak, gnu::visibility("default"), gnu::no_sanitize_address]] const char* __asan_default_options() {
  constexpr const char* options = warpgrind::host::asan_options.data();
  return options;
}
}
