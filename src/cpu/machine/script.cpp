#include "cpu/machine/script.h"

#include "cpu/machine/block.h"

namespace warpgrind::cpu {

bool OpSequence::play(Block& block) const {
  const Op* op = ops.data();
  Warp* const warps = block.warps().data();
  for (const Stretch& stretch : stretches) {
    const Op* const end = ops.data() + stretch.end;
    if (stretch.lanes == 0) {
      block.on_recorded_barrier();
    } else if (!warps[stretch.warp].play(op, end, stretch.lanes, stretch.live)) {
      return false;
    }
    op = end;
  }
  return true;
}

const Op* run_plain_guard(const Op* op, Registers& registers) {
  const Warp& warp = Warp::of(registers);
  if ((warp.undefined_lanes(op->slots[0]) & warp.active) != 0) return suspended;
  for (const uint32_t lane : EachLane(warp.active)) {
    if ((warp.input<uint32_t>(op->slots[0])[lane] != 0) != has_lane(op->immediate, lane)) return suspended;
  }
  return op + 1;
}

const Op* run_plain_recorded_access(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const OpDetails& details = *op->details;
  const auto& places = *reinterpret_cast<const SharedPlaces*>(op->immediate);  // NOLINT(performance-no-int-to-ptr)
  const Target target = find_target(warp, warp.block().shared_object(places.object)->object.base);
  const uint32_t size = details.memory.access.value_width;
  for (uint32_t i = 0; i < details.memory.value_count(); ++i) {
    for (const uint32_t lane : EachLane(warp.active)) {
      const uint64_t offset = places.access.offsets[lane] + (uint64_t{i} * size);
      if (details.memory.access.writes()) {
        const Datum datum = warp.read(details.operand(2 + i), lane);
        if (datum.unset) warp.block().note_unset_shared();
        target.write(offset, size, lane, datum);
      } else {
        const Datum datum = target.read(warp, details.site, offset, size, lane);
        warp.write(details.operand(i), lane, details.memory.signed_value ? sign_extend(datum, size) : datum);
      }
    }
  }
  return op + 1;
}

}  // namespace warpgrind::cpu
