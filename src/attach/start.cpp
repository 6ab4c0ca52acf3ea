// The one object of libwarpgrind_start.a. AddressSanitizer reads its options before any shared library of ours is in
// the way, so they must be in the program itself.
#include "wire/build_flags.h"

extern "C" {
[[gnu::visibility("hidden")]] void warpgrind_start() {}

// What the program defines as `__asan_default_options`; see `host::compile_flags`.
[[gnu::weak]] const char* warpgrind_programs_asan_options();

// Later options win. The C library cannot be used yet, hence `volatile`. Clang links a weak definition before this one.
[[gnu::visibility("default"), gnu::no_sanitize_address]] const char* __asan_default_options() {
  constexpr const char* ours = warpgrind::host::asan_options.data();
  if (warpgrind_programs_asan_options == nullptr) return ours;
  constexpr size_t room = 4096;
  static char both[room + warpgrind::host::asan_options.size() + 2];  // NOLINT(modernize-avoid-c-arrays)
  volatile char* end = both;
  for (const char* next = warpgrind_programs_asan_options(); *next != 0 && end != both + room;) *end++ = *next++;
  *end++ = ':';
  for (const char* next = ours; *next != 0;) *end++ = *next++;
  return both;
}
}
