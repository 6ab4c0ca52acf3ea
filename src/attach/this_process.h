#pragma once

#include "wire/settings.h"

namespace warpgrind::attach {

// The settings of the `warpgrind run` that this process descends from. Call it from a constructor of the runtime
// library: a program that was started on its own is then started afresh under `warpgrind run`.
Settings settings_of_this_process();

}  // namespace warpgrind::attach
