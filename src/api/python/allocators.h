// PyTorch and CuPy keep freed memory in pools, which hide overruns. Their pools are switched off, so that each array is
// an allocation of its own. Giving memory back to a pool waits for nothing, so neither may the free that stands for it.
#pragma once

#include "core/call.h"

namespace warpgrind::python {

bool is_caching_allocator(const void* return_address);
void free_without_waiting(core::Call& call, void* pointer);

}  // namespace warpgrind::python
