#include "cpu/machine/lane_access.h"

#include <algorithm>
#include <cstring>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "model/library_code.h"

namespace warpgrind::cpu {

LaneAccess::LaneAccess(const Op* op, Warp& warp)
    : warp_(warp), form_(op->details->memory), lock_(warp.block().launch().lock_for(form_.access)) {
  const OpDetails& details = *op->details;
  LaneMask lanes = warp.active;
  for (const uint32_t lane : EachLane(warp.active)) addresses_[lane] = address_in_lane(op, warp, lane);
  // A math function indexes its tables and scratch arrays by its argument, which is one more way to compute from it.
  const bool is_look_up =
      is_built_in(details.site) && (!form_.access.writes() || addresses::is_local(addresses_[first_lane(lanes)]));
  for (size_t part = 0; part < 2 && warp.has_undefined(); ++part) {
    const Slot slot = details.input(part);
    const LaneMask undefined =
        is_look_up ? warp.undefined_lanes(slot) & lanes : warp.check_defined(op, slot, UndefinedUse::Use::address);
    if (is_look_up && undefined != 0) origin_of_skipped_ = warp.unset_bits(slot, first_lane(undefined)).origin;
    lanes &= ~undefined;
  }
  std::array<const std::byte*, 4> values{};
  for (size_t i = 0; form_.access.action == AccessSite::Action::write && i < form_.value_count(); ++i) {
    values[i] = warp.input<std::byte>(details.input(2 + i));
  }
  if (lanes != warp.active && !is_look_up) {
    warp.block().launch().note_skipped_access();
    if (form_.access.writes()) warp.block().launch().note_missed_store(nullptr);
  }
  resolve(lanes, values);
}

LaneAccess::LaneAccess(const Op* op, Warp& warp, uint32_t lane, Address address, const std::array<Datum, 4>* words)
    : warp_(warp), form_(op->details->memory), lock_(warp.block().launch().lock_for(form_.access)) {
  addresses_[lane] = address;
  std::array<std::array<uint32_t, warp_size>, 4> registers;
  std::array<const std::byte*, 4> values{};
  for (size_t i = 0; words != nullptr && i < words->size(); ++i) {
    registers[i][lane] = static_cast<uint32_t>((*words)[i].value);
    values[i] = reinterpret_cast<const std::byte*>(registers[i].data());
  }
  resolve(lane_bit(lane), values);
}

void LaneAccess::resolve(LaneMask lanes, const std::array<const std::byte*, 4>& values) {
  for (const uint32_t lane : EachLane(lanes)) {
    const Address address = addresses_[lane];
    auto part = std::ranges::find_if(targets_, [&](const Part& known) {
      return known.target.object != nullptr && address - known.target.base < known.target.object->size;
    });
    if (part == targets_.end()) part = targets_.insert(part, {find_target(warp_, address)});
    target_of_[lane] = part - targets_.begin();
    const auto problem = find_problem(part->target, address, form_);
    if (!problem) part->lanes |= lane_bit(lane);
    if (!problem || !form_.access.writes()) continue;
    if (problem == BadAccess::Problem::misaligned) poison_skipped_store(lane);
    const Target& aim = part->target;
    if (aim.allocation != nullptr || aim.object == nullptr) warp_.block().launch().note_missed_store(aim.allocation);
  }
  for (const Part& part : targets_) {
    valid_ |= part.lanes;
    if (part.lanes != 0 && part.target.locals == nullptr) announce(part, values);
  }
  if (const LaneMask bad = lanes & ~valid_) report_bad_access(warp_, form_, addresses_[first_lane(bad)], bad);
}

void LaneAccess::poison_skipped_store(uint32_t lane) {
  const Target& place = target(lane);
  if (place.object->kind == MemoryKind::constant || place.object->kind == MemoryKind::parameter ||
      place.object->is_read_only)
    return;
  for (uint64_t at = offset(lane); at < offset(lane) + form_.access.width; ++at) {
    place.write(at, 1, lane, {place.read(warp_, nullptr, at, 1, lane).value, UnsetBits::whole(poison)});
  }
}

bool LaneAccess::changes_memory(const Part& part, const std::array<const std::byte*, 4>& values) const {
  const uint32_t size = form_.access.value_width;
  for (uint64_t i = 0; i < form_.value_count() && values[i] != nullptr; ++i) {
    for (const uint32_t lane : EachLane(part.lanes)) {
      uint64_t value = 0;
      std::memcpy(&value, values[i] + (size_t{lane} * std::max(size, 4U)), size);
      if (load_bytes(part.target.data + offset(lane) + (i * size), size) != value) return true;
    }
  }
  return false;
}

void LaneAccess::announce(const Part& part, const std::array<const std::byte*, 4>& values) {
  Block& block = warp_.block();
  if (part.target.allocation == nullptr)
    block.note_assumed_alignment(part.target.shared_index, form_.access.width, form_.access.site);
  if (Touches* footprint = block.footprint(part.target.allocation, form_.access)) {
    for (const uint32_t lane : EachLane(part.lanes)) footprint->add_small(offset(lane), form_.access.width);
  }
  if (!block.is_watched(part.target.allocation, form_.access)) return;
  // The race check may put the values in place itself, to compare lanes with one another.
  if (changes_memory(part, values)) block.note_change();
  for (LaneMask left = part.lanes; left != 0;) {
    std::array<uint32_t, warp_size> offsets;
    WarpAccess access{.site = &form_.access,
                      .warp = warp_.index(),
                      .base_offset = offset(first_lane(left)) >> 32 << 32,
                      .scattered = offsets.data(),
                      .values = values};
    for (const uint32_t lane : EachLane(left)) {
      if (offset(lane) >> 32 != access.base_offset >> 32) continue;
      access.lanes |= lane_bit(lane);
      offsets[lane] = static_cast<uint32_t>(offset(lane));
    }
    left &= ~access.lanes;
    block.announce(access, part.target.allocation, part.target.shared_index);
  }
}

Datum LaneAccess::read(uint32_t lane, uint32_t index) {
  if (!has_lane(valid_, lane)) return {0, UnsetBits::whole(origin_of_skipped_)};
  const uint32_t size = form_.access.value_width;
  Datum datum = target(lane).read(warp_, form_.access.site, offset(lane) + uint64_t{index} * size, size, lane);
  if (datum.unset && origin_of(datum.unset.origin).cause == Origin::Cause::copy_in_flight) {
    warp_.block().launch().report({warp_.threads(form_.access.site, lane_bit(lane)),
                                   ReadOfCopyInFlight{origin_of(datum.unset.origin).site, target(lane).object}});
    datum.unset.origin = poison;
  }
  return form_.signed_value ? sign_extend(datum, size) : datum;
}

void LaneAccess::write(uint32_t lane, uint32_t index, Datum datum) {
  if (!has_lane(valid_, lane)) return;
  const uint32_t size = form_.access.value_width;
  if (target(lane).write(offset(lane) + uint64_t{index} * size, size, lane, datum)) warp_.block().note_change();
}

LaneAccess::Word LaneAccess::word(uint32_t lane) const {
  const uint32_t size = form_.enclosing_word != 0 ? form_.enclosing_word : form_.access.width;
  const uint64_t start = offset(lane) - (address(lane) % size);
  // Only registered host memory can start within a word.
  const uint64_t room = start <= offset(lane) ? target(lane).object->size - start : 0;
  return {start, size, static_cast<uint32_t>(std::min<uint64_t>(size, room))};
}

Datum LaneAccess::read_word(uint32_t lane) {
  if (form_.enclosing_word == 0 || !has_lane(valid_, lane)) return read(lane);
  const Target& place = target(lane);
  const Word whole = word(lane);
  if (whole.inside == whole.size) return place.read(warp_, form_.access.site, whole.offset, whole.size, lane);
  Datum datum{place.locals == nullptr ? load_bytes(place.data + whole.offset, whole.size) : 0, {}};
  for (uint32_t i = 0; i < whole.inside; ++i) {
    const Datum byte = place.read(warp_, form_.access.site, whole.offset + i, 1, lane);
    datum.value = (datum.value & ~(uint64_t{0xFF} << (8 * i))) | (byte.value << (8 * i));
    datum.unset |= {byte.unset.bits << (8 * i), byte.unset.origin};
  }
  return datum;
}

const Op* run_enclosing_word_load(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaneAccess access(op, warp);
  for (const uint32_t lane : EachLane(warp.active)) warp.write(op->details->operand(0), lane, access.read_word(lane));
  return op + 1;
}

const Op* run_plain_load(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaneAccess access(op, warp);
  for (uint32_t i = 0; i < op->details->result_count; ++i) {
    const RegisterRef result = op->details->operand(i);
    for (const uint32_t lane : EachLane(warp.active)) warp.write(result, lane, access.read(lane, i));
  }
  return op + 1;
}

const Op* run_pointer_store(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaneAccess access(op, warp);
  for (uint32_t i = 0; i < op->details->memory.value_count(); ++i) {
    for (const uint32_t lane : EachLane(access.valid())) {
      Datum pointer = warp.read(op->details->operand(2 + i), lane);
      const Target& target = access.target(lane);
      const bool can_stray = addresses::is_local(pointer.value)
                                 ? target.locals == nullptr
                                 : addresses::is_shared(pointer.value) && target.allocation != nullptr;
      if (can_stray && !pointer.unset) {
        warp.block().launch().private_pointers.note_store(
            target.data + access.offset(lane) + ((i + 1) * sizeof(Address)) - 1, pointer.value, warp.block().index(),
            (warp.index() * warp_size) + lane);
        pointer.unset = {PrivatePointers::foreign_bit, private_pointer_origin()};
      }
      access.write(lane, i, pointer);
    }
  }
  return op + 1;
}

const Op* run_plain_store(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaneAccess access(op, warp);
  for (uint32_t i = 0; i < op->details->memory.value_count(); ++i) {
    const RegisterRef source = op->details->operand(2 + i);
    for (const uint32_t lane : EachLane(access.valid())) access.write(lane, i, warp.read(source, lane));
  }
  return op + 1;
}

}  // namespace warpgrind::cpu
