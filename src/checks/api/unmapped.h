#pragma once

#include "finding/finding.h"
#include "model/work.h"

namespace warpgrind::checks {

// `use` touches a range of `cuMemAddressReserve` at an `offset` that has no memory, or no access.
Finding use_of_unmapped(const Work& work, const MemoryUse& use, uint64_t offset);

}  // namespace warpgrind::checks
