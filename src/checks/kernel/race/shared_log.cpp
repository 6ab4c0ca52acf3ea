#include "checks/kernel/race/shared_log.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace warpgrind::checks {
namespace {

using Shape = WarpAccess::Shape;

constexpr size_t max_entries = 1 << 16;
constexpr uint32_t max_payload_per_entry = 5 * warp_size;

bool is_scattered(const std::array<Shape, 2>& shapes) {
  return shapes[0] == Shape::scattered || shapes[1] == Shape::scattered;
}

uint32_t words_per_value(const AccessSite& site) { return site.value_width == 8 ? 2 * warp_size : warp_size; }

uint32_t stored_values(const AccessSite& site) {
  return site.action == AccessSite::Action::write ? site.width >> std::countr_zero(site.value_width) : 0;
}

}  // namespace

SharedLog::SharedLog(std::span<const AccessClass> classes, const KernelFacts& facts, const BlockOrder& order,
                     Races& races, bool exact_only)
    : classes_(classes), order_(order), checker_(classes, facts, order, races, false), exact_only_(exact_only) {}

void SharedLog::use_objects(std::span<const MemoryObject* const> objects) {
  if (!objects_.empty()) return;
  objects_.resize(objects.size());
  for (size_t i = 0; i < objects.size(); ++i) objects_[i].region.object = objects[i];
}

void SharedLog::add(const WarpAccess& access, uint32_t object) {
  if (entries_.size() == max_entries) settle();
  const AccessSite& site = *access.site;
  const AccessClass access_class = classes_[site.id];
  in_use_ = true;
  objects_[object].uses |= access_class.strong   ? site.width
                           : access_class.writes ? Object::plain_write
                                                 : Object::plain_read;
  objects_[object].widths |= site.width;
  Entry& entry = entries_.emplace_back();
  entry.site = &site;
  entry.lanes = access.lanes;
  entry.moment = {order_.now(), order_.warp_barrier(access.warp)};
  entry.payload = payload_used_;
  entry.object = object;
  entry.warp = access.warp;
  entry.shapes = access.shapes;
  for (uint32_t half = 0; half < 2; ++half) {
    entry.first_offsets[half] = access.offsets[first_lane(access.lanes_of_half(half) | lane_bit(warp_size - 1))];
  }
  if (!is_scattered(access.shapes) && site.action != AccessSite::Action::write) return;
  if (payload_.size() < payload_used_ + max_payload_per_entry)
    payload_.resize(2 * payload_.size() + max_payload_per_entry);
  const auto keep = [&](const void* lanes) {
    std::memcpy(payload_.data() + payload_used_, lanes, warp_size * sizeof(uint32_t));
    payload_used_ += warp_size;
  };
  if (is_scattered(access.shapes)) keep(access.offsets.data());
  for (uint32_t i = 0; i < stored_values(site); ++i) {
    for (uint32_t word = 0; word < words_per_value(site); word += warp_size)
      keep(access.values[i] + word * sizeof(uint32_t));
  }
}

void SharedLog::restore(const Entry& entry, WarpAccess& access) const {
  access.site = entry.site;
  access.warp = entry.warp;
  access.lanes = entry.lanes;
  access.shapes = entry.shapes;
  const uint32_t* payload = payload_.data() + entry.payload;
  if (is_scattered(entry.shapes)) {
    std::memcpy(access.offsets.data(), payload, sizeof access.offsets);
    payload += warp_size;
  } else {
    for (uint32_t half = 0; half < 2; ++half) {
      const uint32_t stride = entry.shapes[half] == Shape::same ? 0 : entry.site->width;
      uint32_t offset =
          entry.first_offsets[half] - (first_lane(access.lanes_of_half(half)) % WarpAccess::half_size) * stride;
      for (uint32_t i = 0; i < WarpAccess::half_size; ++i, offset += stride)
        access.offsets[half * WarpAccess::half_size + i] = offset;
    }
  }
  for (uint32_t i = 0; i < stored_values(*entry.site); ++i) {
    access.values[i] = reinterpret_cast<const std::byte*>(payload + size_t{i} * words_per_value(*entry.site));
  }
}

// False where the access may race. Knows only program order and whole-warp barriers, so it errs on that side.
bool SharedLog::look_at(const Entry& entry, Object& object) const {
  WarpAccess access;
  restore(entry, access);
  const uint32_t shift = std::countr_zero(object.widths);
  const uint32_t span = entry.site->width >> shift;
  const bool writes = entry.site->writes();
  for (const uint32_t lane : EachLane(entry.lanes)) {
    const User me{epoch_, entry.warp, static_cast<uint8_t>(lane), entry.moment.stamp};
    const auto is_before = [&](const User& user) {
      return user.epoch != me.epoch ||
             (user.warp == me.warp && (user.lane == me.lane || user.stamp < entry.moment.warp_barrier));
    };
    for (Element& element : std::span(object.elements.data() + (access.offsets[lane] >> shift), span)) {
      if (!is_before(element.writer)) return false;
      if (is_before(element.reader)) {
        (writes ? element.writer : element.reader) = me;
      } else if (writes) {
        return false;
      } else {
        element.reader = {me.epoch, element.reader.warp == me.warp ? me.warp : User::several, User::several, me.stamp};
      }
    }
  }
  return true;
}

void SharedLog::find_suspects() {
  bool any = false;
  for (Object& object : objects_) {
    const bool harmless = object.uses == 0 || (std::has_single_bit(object.uses) && object.uses != Object::plain_write);
    object.needs_look = !object.exact && !harmless;
    if (!object.needs_look) continue;
    any = true;
    const size_t count = (object.region.object->size >> std::countr_zero(object.widths)) + 1;
    if (object.elements.size() < count) object.elements.resize(count);
  }
  if (!any) return;
  if (++epoch_ == 0) {
    for (Object& object : objects_) std::ranges::fill(object.elements, Element{});
    epoch_ = 1;
  }
  for (const Entry& entry : entries_) {
    Object& object = objects_[entry.object];
    if (object.needs_look && !object.exact) object.exact = !look_at(entry, object);
  }
}

void SharedLog::check_exactly() {
  if (std::ranges::any_of(objects_, &Object::exact)) {
    WarpAccess access;
    for (const Entry& entry : entries_) {
      Object& object = objects_[entry.object];
      if (!object.exact) continue;
      if (object.region.lines == nullptr) {
        object.shadow = Pages(Region::shadow_bytes(object.region.object->size));
        object.values = Pages(object.region.object->size);
      }
      object.region = {object.shadow.data<Line>(), object.region.object, object.values.data(), generation_};
      restore(entry, access);
      checker_.check(object.region, access, entry.moment);
    }
  }
  entries_.clear();
  payload_used_ = 0;
}

void SharedLog::settle() {
  if (entries_.empty()) return;
  for (Object& object : objects_) object.exact = object.uses != 0;
  check_exactly();
}

void SharedLog::close_epoch() {
  if (!in_use_) return;
  exact_only_ ? settle() : find_suspects();
  check_exactly();
  for (Object& object : objects_) {
    object.uses = object.widths = 0;
    object.exact = false;
  }
  ++generation_;
  checker_.recycle();
  in_use_ = false;
}

}  // namespace warpgrind::checks
