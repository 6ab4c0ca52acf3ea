#pragma once

#include "memory/place.h"

namespace warpgrind::host {

// The callers of the function whose `__builtin_frame_address(0)` is `frame`. Follows frame pointers, so it is quick.
HostStack callers_of(const void* frame);
// The calling thread's stack, without frames of ours or the sanitizer's. Slow, but passes through signal handlers and
// code without frame pointers.
HostStack unwound_stack();

}  // namespace warpgrind::host
