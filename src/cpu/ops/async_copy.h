#pragma once

#include <cstdint>

#include "cpu/machine/warp.h"

namespace warpgrind::cpu {

// Completes the lanes' pending copies that have been committed at least `min_age` times; 0 completes them all.
void complete_copies(Warp& warp, LaneMask lanes, uint32_t min_age);

}  // namespace warpgrind::cpu
