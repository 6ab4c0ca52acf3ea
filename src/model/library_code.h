// Tells the code of NVIDIA's header libraries and of the compiler from the user's own.
#pragma once

#include <string_view>

#include "model/launch.h"

namespace warpgrind {

// A header of Thrust, CUB or libcu++: it lies below a folder that holds that library's version header.
bool is_library_file(std::string_view path);

// A line that is in none of those, nor in any other header of the toolkit or the system.
bool is_users(const Site* site);
// The innermost such frame, or null.
const Site* users_frame(const Site* site);

// The innermost frame in a file of the user's; `site` itself where all of it is library code.
const Site* innermost_of_user(const Site* site);

// A kernel of Thrust or CUB. Its threads and guards are not the user's to change.
bool is_library_kernel(const Kernel& kernel);
inline bool is_library_kernel(const Launch& launch) { return is_library_kernel(*launch.kernel); }

// Cooperative groups keep the scratch space of tiles wider than a warp in shared memory that the driver reserves. They
// initialise single bits of it, so it starts defined. No variable of the program can have this name.
inline constexpr std::string_view reserved_shared_name = "reserved shared memory";
inline bool is_reserved_shared(const MemoryObject& object) { return object.source.name == reserved_shared_name; }

}  // namespace warpgrind
