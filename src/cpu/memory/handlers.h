// The handlers with SIMD code of their own. Each takes the common case and leaves the rest to its plain twin.
#pragma once

#include "cpu/device.h"
#include "cpu/memory/target.h"

namespace warpgrind::cpu {

// `uniform_base` says that the base of the address is the same in all lanes.
Handler access_handler(const MemoryForm& form, bool uniform_base, const Options& options);
Handler branch_handler(const Options& options);

// For an atomic whose lanes all touch defined bytes of one global or shared object with defined operands: fills in
// `access` and tells the checks. Null in any other case, and then nothing has happened.
const CachedTarget* begin_fast_update(const Op* op, Warp& warp, WarpAccess& access);

}  // namespace warpgrind::cpu
