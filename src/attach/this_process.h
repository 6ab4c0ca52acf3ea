#pragma once

#include "wire/settings.h"

namespace warpgrind::attach {

// The settings of the `warpgrind run` that this process descends from. Call it from a constructor of the runtime
// library: a program that was started on its own is then started afresh under `warpgrind run`.
Settings settings_of_this_process();
// False where ASAN_OPTIONS may have the last word.
bool has_our_sanitizer_options();

}  // namespace warpgrind::attach
