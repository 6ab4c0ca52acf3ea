// What only a newer GPU than the presented one could do is `unsupported`, and never the program's mistake.
#pragma once

#include "core/call.h"
#include "model/launch.h"

namespace warpgrind::core {

// True, after a finding, where Hopper would give a block this much shared memory.
bool allow_newer_shared_size(Call& call, uint64_t bytes);
// Makes room, after a finding, for a cooperative grid that was meant for a newer GPU and would fit there.
void allow_newer_grid(Call& call, Launch& launch);

}  // namespace warpgrind::core
