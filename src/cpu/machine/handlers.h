// The handlers with SIMD code of their own. Each takes the common case and leaves the rest to its plain twin.
#pragma once

#include "cpu/base/options.h"
#include "cpu/machine/target.h"

namespace warpgrind::cpu {

struct Collective;
struct SharedPlaces;

// An access with every lane's offset spelled out, whether it is scattered or not.
struct MeasuredAccess : WarpAccess {
  alignas(64) std::array<uint32_t, warp_size> offsets;
};

Handler access_handler(const MemoryForm& form, const Options& options);
Handler branch_handler(const Options& options);
Handler collective_handler(const Collective& collective, const Options& options);
// See `script.h`.
Handler guard_handler(const Options& options);
Handler recorded_access_handler(const Op& op, const SharedPlaces& places, const Options& options);

// For an atomic whose lanes all touch defined bytes of one global or shared object with defined operands: fills in
// `access` and tells the checks. Null in any other case, and then nothing has happened.
const CachedTarget* begin_fast_update(const Op* op, Warp& warp, MeasuredAccess& access);

}  // namespace warpgrind::cpu
