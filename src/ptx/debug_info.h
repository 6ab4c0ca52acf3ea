#pragma once

#include "ptx/debug_text.h"
#include "ptx/module.h"

namespace warpgrind::ptx {

// Gives functions their source names and locations, and variables and registers their `source`.
void apply_debug_info(const DebugText& text, Module& module);

}  // namespace warpgrind::ptx
