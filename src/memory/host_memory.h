#pragma once

#include "memory/allocation.h"

namespace warpgrind {

// Whether the program's host code has ordinary memory there.
bool is_host_memory(Address address);

}  // namespace warpgrind
