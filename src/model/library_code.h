// What NVIDIA's header libraries do on purpose, and their users cannot mend.
#pragma once

#include <string_view>

#include "model/faults.h"
#include "model/launch.h"

namespace warpgrind {

// A header of Thrust, CUB or libcu++.
bool is_library_file(std::string_view path);
// The compiler's built-in functions, such as `sinf`, which unoptimised code calls and which have no source.
inline bool is_built_in(const Site* site) { return site != nullptr && site->line == 0 && site->file.empty(); }
// A kernel of Thrust or CUB. Its threads and guards are not the user's to change.
bool is_library_kernel(const Launch& launch);

// Thrust and CUB work on whole tiles, past the end of the data too, and discard what comes of that. Only a branch is
// excused: such a value is still reported where it decides an address, or reaches output or the host.
bool is_tile_padding(const UndefinedUse& use);

// Cooperative groups keep the scratch space of tiles wider than a warp in shared memory that the driver reserves. They
// initialise single bits of it and let lanes store equal values at once, so it starts defined and its races are not
// reported. No variable of the program can have this name.
inline constexpr std::string_view reserved_shared_name = "reserved shared memory";
inline bool is_reserved_shared(const MemoryObject& object) { return object.source.name == reserved_shared_name; }

}  // namespace warpgrind
