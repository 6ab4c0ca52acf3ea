#include "cpu/machine/agent.h"

#include <cstring>

namespace warpgrind::cpu {

bool Agent::require(bool holds, const BadOperand& fault) const {
  if (holds) return true;
  LaunchState& launch = warp_.block().launch();
  launch.report({warp_.threads(site(), lanes_), fault});
  launch.note_skipped_access();
  launch.note_missed_store(nullptr);
  return false;
}

std::optional<Target> Agent::find(const MemoryForm& form, Address address, uint32_t alignment,
                                  const TensorMap* through) const {
  const Target target = find_target(warp_, address);
  MemoryForm first_byte = form;
  first_byte.access.width = 1;
  if (find_problem(target, address, first_byte)) {
    report_bad_access(warp_, form, address, lanes_, through);
    warp_.block().launch().note_missed_store(nullptr);
    return std::nullopt;
  }
  using enum BadOperand::Problem;
  const auto offset = static_cast<int64_t>(address - target.base);
  if (!require(form.space != ptx::Space::shared || target.is_shared(),
               {.problem = not_shared, .object = target.object}) ||
      !require(address % alignment == 0, {misaligned, offset, alignment, target.object}))
    return std::nullopt;
  if (target.is_shared()) warp_.block().note_assumed_alignment(target.shared_index, alignment, site());
  return target;
}

bool Agent::fits(const MemoryForm& form, const Target& target, Stretch bytes, const TensorMap* through) const {
  const uint64_t size = target.object->size;
  if (bytes.offset <= size && bytes.size <= size - bytes.offset) return true;
  const uint64_t last_piece = size / form.access.width * form.access.width;
  // Further on, the address could be taken for one of another object.
  constexpr uint64_t margin = 1 << 20;
  report_bad_access(warp_, form, target.base + std::clamp(bytes.offset, last_piece, last_piece + margin), lanes_,
                    through);
  warp_.block().launch().note_missed_store(form.access.writes() ? target.allocation : nullptr);
  return false;
}

void Agent::announce(Errand errand, const MemoryForm& form, const Target& target,
                     std::span<const Stretch> stretches) const {
  Block& block = warp_.block();
  if (Touches* footprint = block.footprint(target.allocation, form.access)) {
    for (const Stretch& bytes : stretches) footprint->add(ByteRange{bytes.offset, bytes.offset + bytes.size});
  }
  if (!block.is_watched(target.allocation, form.access)) return;
  block.observer()->begin_errand(errand, warp_.index(), lanes_);
  std::array<uint32_t, warp_size> offsets;
  WarpAccess access{.site = &form.access, .warp = warp_.index(), .scattered = offsets.data()};
  uint32_t count = 0;
  const auto flush = [&] {
    access.lanes = lowest_lanes(std::exchange(count, 0));
    if (access.lanes != 0) block.announce(access, target.allocation, target.shared_index);
  };
  for (const Stretch& bytes : stretches) {
    // The race check leaves out the last few bytes of a row that ends within a piece.
    for (uint64_t at = bytes.offset; at + form.access.width <= bytes.offset + bytes.size; at += form.access.width) {
      if (count == warp_size || at >> 32 != access.base_offset >> 32) flush();
      access.base_offset = at >> 32 << 32;
      offsets[count++] = static_cast<uint32_t>(at);
    }
  }
  flush();
  block.observer()->end_errand();
}

void Agent::move(const Target& to, uint64_t to_offset, const Target& from, Stretch bytes) const {
  const ByteRange range{bytes.offset, bytes.offset + bytes.size};
  if (from.allocation != nullptr) notice_host_writes(*from.allocation, range);
  if (from.definedness->is_defined(range)) {
    std::memmove(to.data + to_offset, from.data + bytes.offset, bytes.size);
    return to.definedness->define({to_offset, to_offset + bytes.size});
  }
  for (uint64_t i = 0; i < bytes.size; ++i)
    to.write(to_offset + i, 1, 0, from.read(warp_, site(), bytes.offset + i, 1, 0));
}

void Agent::signal(Errand errand, const MemoryForm& form, const Target& barrier, Address address,
                   uint32_t bytes) const {
  announce(errand, form, barrier, std::array{Stretch{address - barrier.base, sizeof(MbarrierState)}});
  Mbarrier turn(warp_, barrier, address, site());
  if (BlockObserver* observer = warp_.block().observer()) observer->on_errand_arrives(errand, turn.name());
  turn.complete_bytes(bytes);
}

}  // namespace warpgrind::cpu
