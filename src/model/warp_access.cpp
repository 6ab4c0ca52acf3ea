#include "model/warp_access.h"

#include <algorithm>
#include <cstring>

namespace warpgrind {
namespace {

template <class T>
void copy_values(const WarpAccess& access, const LaneSpan& run, std::byte* to) {
  for (size_t value = 0; value < access.site->width / sizeof(T); ++value) {
    for (const uint32_t lane : EachLane(run.lanes)) {
      std::memcpy(to + run.offset_of(lane) + value * sizeof(T),
                  access.values[value] + lane * std::max<size_t>(sizeof(T), 4), sizeof(T));
    }
  }
}

}  // namespace

void copy_stored_values(const WarpAccess& access, const LaneSpan& run, std::byte* to) {
  switch (access.site->value_width) {
    case 1: return copy_values<uint8_t>(access, run, to);
    case 2: return copy_values<uint16_t>(access, run, to);
    case 4: return copy_values<uint32_t>(access, run, to);
    default: return copy_values<uint64_t>(access, run, to);
  }
}

}  // namespace warpgrind
