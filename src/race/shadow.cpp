#include "race/shadow.h"

#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <thread>

namespace warpgrind::race {
namespace {

using Spread = Record::Spread;
constexpr auto relaxed = std::memory_order_relaxed;

// With a longer stride, a line holds too few lanes for a record of them all to pay.
constexpr uint32_t max_line_stride = 64;

class LineLock {
 public:
  LineLock(Line& line, bool needed) : lock_(line.lock) {
    if (needed && lock_.exchange(1, std::memory_order_acquire) != 0) [[unlikely]]
      wait(lock_);
  }
  LineLock(const LineLock&) = delete;
  LineLock& operator=(const LineLock&) = delete;
  ~LineLock() { lock_.store(0, std::memory_order_release); }

 private:
  [[gnu::noinline]] static void wait(std::atomic_ref<uint8_t> lock) {
    constexpr uint32_t spins_before_yielding = 64;
    for (uint32_t spins = 0; lock.exchange(1, std::memory_order_acquire) != 0; ++spins) {
      spins < spins_before_yielding ? _mm_pause() : std::this_thread::yield();
    }
  }

  std::atomic_ref<uint8_t> lock_;
};

// Calls `visit(part)` for parts that each suit one bucket.
template <class Visit>
void for_each_part(const Record& record, const Extent& extent, Visit visit) {
  if (record.spread() == Spread::consecutive && has_no_gap(extent.lanes)) {
    const uint32_t shift = std::countr_zero(extent.width);
    for (uint32_t at = extent.begin, end = extent.end(); at < end;) {
      const uint32_t part_end = std::min(end, (at / Bucket::bytes + 1) * Bucket::bytes);
      const uint32_t first = first_lane(extent.lanes) + ((at - extent.begin) >> shift);
      visit(record.with(lowest_lanes((part_end - at) >> shift) << first, Spread::consecutive, at));
      at = part_end;
    }
  } else if (extent.stride == 0) {
    for (uint32_t at = extent.begin; at < extent.end(); at += extent.width)
      visit(record.with(extent.lanes, Spread::same, at));
  } else {
    for (const uint32_t lane : EachLane(extent.lanes))
      visit(record.with(lane_bit(lane), Spread::same, extent.begin_of(lane)));
  }
}

// Where one lane has gone on to the next element, its earlier record grows.
bool extend_walk(const Record& record, uint32_t width, std::span<Record> records) {
  if (record.spread() != Spread::same || !is_one_lane(record.lanes)) return false;
  for (Record& old : records) {
    if (old.with(record.lanes, Spread::same, record.begin()).place != record.place || old.block != record.block ||
        old.stamp != record.stamp)
      continue;
    const Extent extent(old, width, 0);
    if (extent.lanes != record.lanes || old.spread() == Spread::strided) continue;
    if (record.begin() > extent.end() || record.begin() + width < extent.begin) continue;
    const uint32_t begin = std::min(extent.begin, record.begin());
    const uint32_t count = (std::max(extent.end(), record.begin() + width) - begin) >> std::countr_zero(width);
    old = old.with(count * warp_size + first_lane(record.lanes), Spread::walk, begin);
    return true;
  }
  return false;
}

}  // namespace

void ShadowChecker::recycle() {
  arena_.clear();
  spare_lists_.clear();
}

template <class List>
void ShadowChecker::append(List& list, const Record& record) {
  if (list.count == list.capacity) {
    list.capacity = std::max(2 * list.capacity, 4U);
    list.records = std::copy_n(list.records, list.count, arena_.allocate<Record>(list.capacity)) - list.count;
  }
  list.records[list.count++] = record;
}

[[gnu::noinline]] void ShadowChecker::spill(Bucket& bucket, const Record& record) {
  const AccessClass ours = context_.classes[record.access()];
  if (bucket.spill == nullptr) *(bucket.spill = arena_.allocate<Bucket::Spill>(1)) = {.access_class = ours};
  Bucket::Spill& spill = *bucket.spill;
  if (spill.access_class != ours) {
    const bool are_flags = spill.access_class.is_strong() && ours.is_strong() && ours.width == spill.access_class.width;
    spill.access_class = {ours.width, true, are_flags ? AccessClass::Sort::atomic : AccessClass::Sort::plain,
                          ours.block_scope || spill.access_class.block_scope};
  }
  // Threads that poll would use up any budget.
  const bool is_kept = ours.sort != AccessClass::Sort::flag && context_.spill_budget.load(relaxed) > 0;
  spill.is_partial |= !is_kept;
  if (!is_kept) return;
  context_.spill_budget.fetch_sub(1, relaxed);
  append(spill, record);
}

[[gnu::noinline]] void ShadowChecker::check_spill(NewAccess& incoming, Bucket::Spill& spill, const Record& record) {
  constexpr uint32_t looks_per_record = 16;
  const AccessClass ours = context_.classes[record.access()];
  if (!ours.conflicts_with(spill.access_class, ours.block_scope == spill.access_class.block_scope)) return;
  const bool may_look = context_.spill_budget.fetch_sub(spill.count / looks_per_record, relaxed) > 0;
  if (may_look) compare(context_, incoming, record, spill.records, spill.count);
  if (spill.is_partial || !may_look) context_.gaps.add(GapReason::too_many_unordered, incoming.access.site->site);
}

[[gnu::noinline]] void ShadowChecker::make_room(Line& line) {
  if (line.storage == Line::Storage::own) {
    if (spare_lists_.empty()) spare_lists_.push_back(arena_.allocate<Record>(Line::list_capacity));
    std::ranges::copy(line.own, spare_lists_.back());
    line.list = spare_lists_.back();
    spare_lists_.pop_back();
    line.storage = Line::Storage::list;
    return;
  }
  const std::span records(spare_lists_.emplace_back(line.list), line.count);
  line.buckets = arena_.allocate<Bucket>(line_bytes / Bucket::bytes);
  line.storage = Line::Storage::buckets;
  for (Bucket& bucket : std::span(line.buckets, line_bytes / Bucket::bytes)) {
    bucket.records = bucket.first_records.data();
    bucket.count = 0;
    bucket.spill = nullptr;
    bucket.capacity = bucket.first_records.size();
  }
  for (const Record& record : records) {
    for_each_part(record, Extent(record, context_.classes[record.access()].width, line.stride),
                  [&](const Record& part) { append(line.buckets[part.begin() / Bucket::bytes], part); });
  }
}

// Most accesses share no byte with any record but their own threads', and need nothing of what `compare` sets up.
inline bool ShadowChecker::should_add(NewAccess& incoming, const Record& record, Record* records,
                                      uint32_t& count) const {
  const AccessClass ours = context_.classes[record.access()];
  const Extent extent(record, ours.width, incoming.line_stride);
  const uint32_t end = extent.end();
  const uint32_t origin = extent.begin_of(0);
  if (ours.may_be_stale) [[unlikely]]
    return compare(context_, incoming, record, records, count);
  for (uint32_t i = 0; i < count; ++i) {
    Record& old = records[i];
    if (end <= old.begin()) continue;
    const AccessClass theirs = context_.classes[old.access()];
    const Extent other(old, theirs.width, incoming.line_stride);
    if (other.end() <= extent.begin) continue;
    const auto shift = static_cast<int32_t>(origin - other.begin_of(0));
    const auto stride = static_cast<int32_t>(extent.stride);
    const bool lanes_keep_apart = stride == 0 ? other.lanes == extent.lanes && is_one_lane(extent.lanes)
                                              : shift + ours.width <= stride && theirs.width <= shift + stride;
    if (!lanes_keep_apart || other.stride != extent.stride || !old.is_by_warp_of(record))
      return compare(context_, incoming, record, records, count);
    if (shift != 0 || other.size > ours.width || !ours.stands_in_for(theirs)) continue;
    const LaneMask left = other.lanes & ~extent.lanes;
    if (left == 0) {
      records[i--] = records[--count];
    } else if (has_no_gap(left) || !other.is_solid()) {
      old = old.with(left, old.spread(), other.begin_of(first_lane(left)));
    }
  }
  return true;
}

[[gnu::noinline, gnu::flatten]] void ShadowChecker::check_buckets(NewAccess& incoming, Line& line,
                                                                  const Record& record) {
  for_each_part(record, Extent(record, incoming.access.site->width, incoming.line_stride), [&](const Record& part) {
    Bucket& bucket = line.buckets[part.begin() / Bucket::bytes];
    if (bucket.spill != nullptr) check_spill(incoming, *bucket.spill, part);
    incoming.spills = false;
    if (should_add(incoming, part, bucket.records, bucket.count)) append(bucket, part);
    if (incoming.spills) spill(bucket, part);
  });
}

inline void ShadowChecker::check_list(NewAccess& incoming, Line& line, const Record& record) {
  const bool own = line.storage == Line::Storage::own;
  Record* records = own ? line.own.data() : line.list;
  uint32_t count = line.count;
  const bool adds = should_add(incoming, record, records, count) &&
                    !extend_walk(record, incoming.access.site->width, {records, count});
  line.count = count;
  if (!adds) return;
  if (count == (own ? line.own.size() : Line::list_capacity)) {
    make_room(line);
    if (!own) {
      return for_each_part(record, Extent(record, incoming.access.site->width, incoming.line_stride),
                           [&](const Record& part) { append(line.buckets[part.begin() / Bucket::bytes], part); });
    }
    records = line.list;
  }
  records[line.count++] = record;
}

[[gnu::noinline]] void ShadowChecker::check_line(NewAccess& incoming, Line& line, const Record& record,
                                                 uint32_t stride) {
  const bool strided = record.spread() == Spread::strided;
  if (strided && line.stride == 0) line.stride = stride;
  incoming.line_stride = line.stride;
  if (strided && line.stride != stride) {
    for_each_part(record, Extent(record, incoming.access.site->width, stride),
                  [&](const Record& part) { check_line(incoming, line, part, 0); });
  } else if (line.storage == Line::Storage::buckets) {
    check_buckets(incoming, line, record);
  } else {
    check_list(incoming, line, record);
  }
}

template <class Store>
inline void ShadowChecker::check_span(const Region& region, const WarpAccess& access, AccessTime time, LaneSpan run,
                                      const std::byte* values, Store store) {
  constexpr uint64_t lines_ahead = 6;
  const AccessSite& site = *access.site;
  const bool stores = site.stores_registers();
  // Lanes that store to the same bytes may race with one another.
  const bool one_by_one = run.stride > max_line_stride || (run.stride == 0 && stores);
  const Spread spread = one_by_one || run.stride == 0 ? Spread::same
                        : run.stride == site.width    ? Spread::consecutive
                                                      : Spread::strided;
  const Record common{context_.order.block(), time.stamp, 0, Record::place_of(site.id, access.warp)};
  // Registered host memory may begin anywhere in a line, so the first line's offset can be negative.
  const uint64_t skew = region.object->base % line_bytes;
  while (true) {
    const uint32_t begin = (run.offset + skew) % line_bytes;
    const uint32_t first = first_lane(run.lanes);
    LaneSpan part = run;
    if (one_by_one) {
      part.lanes = lane_bit(first);
    } else if (begin + (last_lane(run.lanes) - first) * run.stride >= line_bytes) {
      part.lanes &= lowest_lanes(first + (line_bytes - begin + run.stride - 1) / run.stride);
    }
    Line& line = region.lines[(run.offset + skew) / line_bytes];
    // Taking a lock waits for the line, so ask for one that a later warp is likely to need.
    if (!one_by_one) __builtin_prefetch(&line + lines_ahead);
    const std::atomic_ref generation(line.generation);
    const std::atomic_ref saturated(line.saturated);
    const bool is_idle_read =
        !site.writes() && generation.load(std::memory_order_acquire) == region.generation &&
        (byte_pairs(begin / 2, (begin + part.extent(site.width).size() + 1) / 2) & ~saturated.load(relaxed)) == 0;
    if (!is_idle_read) {
      const Record record = common.with(part.lanes, spread, begin);
      const LineLock lock(line, global_);
      if (generation.load(relaxed) != region.generation) {
        saturated.store(0, relaxed);
        generation.store(region.generation, std::memory_order_release);
        line.count = 1;
        line.stride = spread == Spread::strided ? run.stride : 0;
        line.storage = Line::Storage::own;
        line.own[0] = record;
      } else {
        NewAccess incoming{access, time, *region.object, values, run.offset - begin};
        check_line(incoming, line, record, run.stride);
        saturated.store(site.writes() ? 0 : saturated.load(relaxed) | incoming.saturated, relaxed);
      }
      // Another worker may compare its values with ours as soon as it sees our record, so store under the lock.
      if (stores) store(part);
    }
    const LaneMask left = run.lanes & ~part.lanes;
    if (left == 0) return;
    run = {left, run.stride, run.offset_of(first_lane(left))};
  }
}

void ShadowChecker::check(const Region& region, const GlobalAccess& global, AccessTime time) {
  const WarpAccess& access = global.lanes();
  if (access.scattered != nullptr || access.stride > max_line_stride) {
    for (const uint32_t lane : EachLane(access.lanes))
      __builtin_prefetch(region.lines + access.offset_of(lane) / line_bytes, 1);
  }
  const auto store = [&](const LaneSpan& part) { global.store_now(part); };
  access.for_each_span([&](const LaneSpan& run) { check_span(region, access, time, run, global.bytes(), store); });
}

void ShadowChecker::check(const Region& region, const WarpAccess& access, AccessTime time) {
  const auto store = [&](const LaneSpan& part) { copy_stored_values(access, part, region.own_values); };
  access.for_each_span([&](const LaneSpan& run) { check_span(region, access, time, run, region.own_values, store); });
}

}  // namespace warpgrind::race
