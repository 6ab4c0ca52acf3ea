// Tells the code of NVIDIA's header libraries and of the compiler from the user's own.
#pragma once

#include <string_view>

#include "model/launch.h"

namespace warpgrind {

// A header of Thrust, CUB or libcu++: it lies below a folder that holds that library's version header.
bool is_library_file(std::string_view path);

// The compiler's built-in functions, such as `sinf`, which unoptimised code calls and which have no source. PTX with no
// line information at all gets its own lines from the parser, so it does not count.
inline bool is_built_in(const Site* site) { return site != nullptr && site->line == 0 && site->file.empty(); }

// A kernel of Thrust or CUB. Its threads and guards are not the user's to change.
bool is_library_kernel(const Launch& launch);

// Cooperative groups keep the scratch space of tiles wider than a warp in shared memory that the driver reserves. They
// initialise single bits of it, so it starts defined. No variable of the program can have this name.
inline constexpr std::string_view reserved_shared_name = "reserved shared memory";
inline bool is_reserved_shared(const MemoryObject& object) { return object.source.name == reserved_shared_name; }

}  // namespace warpgrind
