#include "race/shared_log.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace warpgrind::race {
namespace {

constexpr uint32_t max_entries = 1 << 16;
constexpr uint32_t max_payload_per_entry = 5 * warp_size;

// The low byte has a bit for each width. The high byte has one for each class of access that cannot race with itself,
// and two for plain writes.
uint16_t use_of(AccessClass access) {
  constexpr uint32_t plain_read = 0x20;
  constexpr uint32_t plain_write = 0xC0;
  const bool is_atomic = access.sort == AccessClass::Sort::flag || access.sort == AccessClass::Sort::atomic;
  return (is_atomic ? access.width : access.writes ? plain_write : plain_read) << 8 | access.width;
}

uint32_t atomic_widths(uint32_t uses) { return uses >> 8 & 0x1F; }

bool may_race(uint32_t uses) { return (uses >> 8 & ((uses >> 8) - 1)) != 0; }

uint32_t words_per_value(const AccessSite& site) { return site.value_width == 8 ? 2 * warp_size : warp_size; }

uint32_t stored_values(const AccessSite& site) {
  return site.action == AccessSite::Action::write ? site.width >> std::countr_zero(site.value_width) : 0;
}

}  // namespace

SharedLog::SharedLog(const BlockContext& context)
    : order_(context.order), checker_(context, false), uses_(context.classes.size()) {
  std::ranges::transform(context.classes, uses_.begin(), use_of);
}

void SharedLog::use_objects(std::span<const MemoryObject* const> objects) {
  if (!objects_.empty()) return;
  objects_.resize(objects.size());
  for (size_t i = 0; i < objects.size(); ++i) objects_[i].region.object = objects[i];
}

void SharedLog::make_room() {
  if (capacity_ == max_entries) return settle();
  entries_.resize(capacity_ = std::max(2 * capacity_, 64U));
}

void SharedLog::keep_payload(const WarpAccess& access) {
  if (payload_.size() < payload_used_ + max_payload_per_entry)
    payload_.resize(2 * payload_.size() + max_payload_per_entry);
  const auto keep = [&](const void* lanes) {
    std::memcpy(payload_.data() + payload_used_, lanes, warp_size * sizeof(uint32_t));
    payload_used_ += warp_size;
  };
  if (access.scattered != nullptr) keep(access.scattered);
  for (uint32_t i = 0; i < stored_values(*access.site); ++i) {
    for (uint32_t word = 0; word < words_per_value(*access.site); word += warp_size)
      keep(access.values[i] + word * sizeof(uint32_t));
  }
}

// All but the values.
inline WarpAccess SharedLog::restore(const Entry& entry) const {
  return {entry.site,
          entry.warp,
          entry.lanes,
          0,
          entry.scattered ? payload_.data() + entry.payload : nullptr,
          {entry.low_base, entry.high_base},
          entry.stride};
}

void SharedLog::find_suspects() {
  bool any = false;
  for (Object& object : objects_) {
    any |= object.needs_look = !object.exact && may_race(object.uses);
    if (object.needs_look)
      object.exact =
          !object.look.begin(object.region.object->size, object.uses & -object.uses,
                             std::has_single_bit(atomic_widths(object.uses)), entries_[0].time.stamp, order_.now());
  }
  for (const Entry& entry : std::span(entries_).first(any ? count_ : 0)) {
    Object& object = objects_[entry.object];
    if (!object.needs_look || object.exact) continue;
    using enum QuickLook::Use;
    const QuickLook::Use use = atomic_widths(uses_[entry.site->id]) != 0 ? update : entry.site->writes() ? write : read;
    object.exact = !object.look.clears(restore(entry), use, entry.time);
  }
}

void SharedLog::check_exactly() {
  for (const Entry& entry : std::span(entries_).first(std::ranges::any_of(objects_, &Object::exact) ? count_ : 0)) {
    Object& object = objects_[entry.object];
    if (!object.exact) continue;
    if (object.region.lines == nullptr) {
      object.shadow = Pages(Region::shadow_bytes(object.region.object->size));
      object.values = Pages(object.region.object->size);
    }
    object.region = {object.shadow.data<Line>(), object.region.object, object.values.data(), generation_};
    WarpAccess access = restore(entry);
    for (uint32_t i = 0; i < stored_values(*entry.site); ++i) {
      access.values[i] = reinterpret_cast<const std::byte*>(
          &payload_[entry.payload + (entry.scattered ? warp_size : 0) + i * words_per_value(*entry.site)]);
    }
    checker_.check(object.region, access, entry.time);
  }
  count_ = payload_used_ = count_at_pause_ = count_at_look_ = 0;
}

void SharedLog::settle() {
  if (count_ == 0) return;
  for (Object& object : objects_) object.exact = object.uses != 0;
  check_exactly();
  settled_ = true;
}

// A log that keeps growing is looked at each time that it has doubled, so that the looks cost no more than two would.
void SharedLog::look_ahead() {
  const bool has_grown = std::exchange(count_at_pause_, count_) != count_;
  if (count_ == count_at_look_ || (has_grown && count_ < 2 * count_at_look_)) return;
  count_at_look_ = count_;
  find_suspects();
  if (std::ranges::any_of(objects_, &Object::exact)) settle();
}

void SharedLog::close_epoch() {
  if (count_ == 0 && !settled_) return;
  find_suspects();
  check_exactly();
  for (Object& object : objects_) {
    object.uses = 0;
    object.exact = false;
  }
  ++generation_;
  checker_.recycle();
  settled_ = false;
}

}  // namespace warpgrind::race
