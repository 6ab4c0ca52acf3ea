#include "checks/kernel/race/shadow.h"

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

namespace warpgrind::checks {
namespace {

// Holds at most one line at a time, and keeps it while an access stays on it.
class LineLock {
 public:
  explicit LineLock(bool needed) : needed_(needed) {}
  LineLock(const LineLock&) = delete;
  LineLock& operator=(const LineLock&) = delete;
  ~LineLock() { release(); }

  void move_to(Line& line) {
    constexpr uint32_t spins_before_yielding = 64;
    if (!needed_ || held_ == &line) return;
    release();
    held_ = &line;
    for (uint32_t spins = 0; std::atomic_ref(line.lock).exchange(1, std::memory_order_acquire) != 0; ++spins) {
      spins < spins_before_yielding ? _mm_pause() : std::this_thread::yield();
    }
  }

 private:
  void release() {
    if (held_ != nullptr) std::atomic_ref(held_->lock).store(0, std::memory_order_release);
  }

  Line* held_ = nullptr;
  bool needed_;
};

uint32_t end_of(const Record& record, uint32_t width) {
  return record.begin +
         (record.consecutive ? width * (std::bit_width(record.lanes) - first_lane(record.lanes)) : width);
}

// The lanes that touch byte `at` of the line.
LaneMask lanes_at(const Record& record, uint32_t width, uint32_t at) {
  return record.consecutive ? lane_bit(first_lane(record.lanes) + ((at - record.begin) >> std::countr_zero(width)))
                            : record.lanes;
}

// Calls `visit(bucket, part)` for the part of the record in each bucket.
template <class Visit>
void for_each_part(const Record& record, uint32_t width, Visit visit) {
  Record part = record;
  for (uint32_t at = record.begin, end = end_of(record, width); at < end;) {
    const uint32_t part_end = std::min(end, (at / bucket_bytes + 1) * bucket_bytes);
    if (record.consecutive)
      part.lanes = lanes_at(record, width, at) * lowest_lanes((part_end - at) >> std::countr_zero(width));
    part.begin = at;
    visit(at / bucket_bytes, part);
    at = part_end;
  }
}

// Byte `at` of what a lane stores.
std::byte stored_byte(const WarpAccess& access, uint32_t lane, uint32_t at) {
  const uint32_t size = access.site->value_width;
  return access.values[at / size][lane * std::max(size, 4U) + at % size];
}

template <class T>
void copy_values(std::byte* to, const WarpAccess& access, LaneMask lanes) {
  const uint32_t width = access.site->width;
  const uint32_t first = first_lane(lanes);
  const uint32_t count = lane_count(lanes);
  constexpr uint32_t piece = 64;
  if (width == sizeof(T) && width >= 4 && count * width % piece == 0) {
    const std::byte* from = access.values[0] + size_t{first} * width;
    std::memcpy(to, from, piece);
    if (count * width > piece) std::memcpy(to + piece, from + piece, line_bytes - piece);
    return;
  }
  for (size_t value = 0; value < width / sizeof(T); ++value) {
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(to + i * width + value * sizeof(T),
                  access.values[value] + (first + i) * std::max<size_t>(sizeof(T), 4), sizeof(T));
    }
  }
}

// Another worker may compare its values with these as soon as it sees our record, before our store has happened.
void write_through(std::byte* to, const WarpAccess& access, LaneMask lanes) {
  switch (access.site->value_width) {
    case 1: return copy_values<uint8_t>(to, access, lanes);
    case 2: return copy_values<uint16_t>(to, access, lanes);
    case 4: return copy_values<uint32_t>(to, access, lanes);
    default: return copy_values<uint64_t>(to, access, lanes);
  }
}

}  // namespace

AccessClass AccessClass::of(const AccessSite& site, bool global) {
  const bool strong = site.atomic || (site.is_volatile && global);
  return {site.width, site.writes(), strong, strong && global && site.scope == Scope::block};
}

// One new record against the list of a line or bucket.
class ShadowChecker::Visit {
 public:
  Visit(const ShadowChecker& checker, const Check& check, const Record& record)
      : checker_(checker),
        order_(checker.order_),
        region_(check.region),
        access_(check.access),
        moment_(check.moment),
        line_offset_(check.line_offset),
        new_(record),
        class_(checker.classes_[record.access]),
        end_(end_of(record, class_.width)) {}

  // Drops what the new record makes needless, and tells whether that should be added.
  template <class Count>
  [[gnu::noinline]] bool run(Record* records, Count& count) {
    for (uint32_t i = 0; i < count;) {
      if (meet(records[i])) {
        records[i] = records[--count];
      } else {
        ++i;
      }
    }
    if (merged_ || peers_ >= max_unordered) return false;
    const bool only_full_barriers = !checker_.facts_.orders_memory && !checker_.facts_.has_partial_barriers;
    return !(only_full_barriers && (several_blocks_ || (several_warps_ && peer_.block == new_.block)));
  }

 private:
  // True where `old` can be dropped.
  bool meet(Record& old) {
    const AccessClass old_class = checker_.classes_[old.access];
    const uint32_t old_end = end_of(old, old_class.width);
    if (old_end <= new_.begin || end_ <= old.begin) return false;
    const bool same_block = old.block == new_.block;
    const bool excused = old_class.strong && class_.strong && old_class.width == class_.width &&
                         (same_block || !(old_class.block_scope || class_.block_scope));
    const bool conflicts = (old_class.writes || class_.writes) && !excused;
    const bool stands_in = class_.stands_in_for(old_class);
    const bool covered = new_.begin <= old.begin && old_end <= end_;
    if (!conflicts && !stands_in) return false;
    const bool ordered = is_plainly_ordered(old, old_class) || ((conflicts || (covered && order_.has_fine_order())) &&
                                                                check_pairs(old, old_class, conflicts));
    if (ordered) return stands_in && covered;
    if (old_class == class_ && old.begin <= new_.begin && end_ <= old_end) return note_peer(old, covered);
    return false;
  }

  bool is_plainly_ordered(const Record& old, AccessClass old_class) const {
    if (old.block != new_.block) return false;
    if (old.stamp < order_.barrier()) return true;
    if (old.warp != new_.warp) return false;
    if (old.stamp < moment_.warp_barrier) return true;
    if (std::has_single_bit(old.lanes) && old.lanes == new_.lanes) return true;
    const uint32_t at = std::max(old.begin, new_.begin);
    return old.consecutive && new_.consecutive && old_class.width == class_.width &&
           lanes_at(old, class_.width, at) == lanes_at(new_, class_.width, at);
  }

  Order order_of(const Record& old, uint32_t old_lane, uint32_t new_lane) const {
    if (old.block == new_.block && old.warp == new_.warp && old_lane == new_lane) return Order::ordered;
    if (!order_.has_fine_order()) return Order::none;
    return order_.fine_order({old.block, old.warp, old_lane}, old.stamp, new_.warp, new_lane);
  }

  bool has_observed(uint32_t at, uint32_t width, uint32_t lane) const {
    return order_.has_observed(region_.object->base + line_offset_ + uint64_t{at / width} * width, new_.warp, lane);
  }

  // True where every pair of threads that share a byte is ordered. Reports the first that is not, if they conflict.
  bool check_pairs(const Record& old, AccessClass old_class, bool conflicts) const {
    const uint32_t step = std::min(old_class.width, class_.width);
    bool ordered = true;
    for (uint32_t at = std::max(old.begin, new_.begin); at < std::min(end_of(old, old_class.width), end_); at += step) {
      for (const uint32_t old_lane : EachLane(lanes_at(old, old_class.width, at))) {
        for (const uint32_t new_lane : EachLane(lanes_at(new_, class_.width, at))) {
          const Order order = order_of(old, old_lane, new_lane);
          if (order == Order::ordered) continue;
          ordered = false;
          if (conflicts && old_class.strong && !class_.strong && has_observed(at, old_class.width, new_lane)) continue;
          if (!conflicts || report(old, old_lane, new_lane, {at, at + step}, order)) return false;
        }
      }
    }
    return ordered;
  }

  // False where the race is of a mild sort, so that a worse one may follow.
  bool report(const Record& old, uint32_t old_lane, uint32_t new_lane, ByteRange bytes, Order order) const {
    const AccessSite* old_site = checker_.facts_.accesses[old.access];
    Race race{.first = {old_site, old.block, old.warp * warp_size + old_lane},
              .second = {access_.site, new_.block, new_.warp * warp_size + new_lane},
              .object = region_.object,
              .offset = line_offset_ + bytes.begin,
              .unfenced = order == Order::unfenced};
    race.same_value =
        old_site->action == AccessSite::Action::write && access_.site->action == AccessSite::Action::write;
    for (uint64_t at = bytes.begin; race.same_value && at < bytes.end; ++at) {
      race.same_value = region_.values[line_offset_ + at] == stored_byte(access_, new_lane, at % class_.width);
    }
    checker_.races_.add(race);
    return !race.same_value;
  }

  // `old` is of the same class, holds all the new bytes, and is not known to be before them.
  bool note_peer(Record& old, bool same_bytes) {
    if (same_bytes && old.block == new_.block && old.warp == new_.warp && !old.consecutive && !new_.consecutive) {
      if (old.stamp == new_.stamp && old.access == new_.access) {
        old.lanes |= new_.lanes;
        merged_ = true;
      } else if ((old.lanes &= ~new_.lanes) == 0) {
        return true;
      }
    }
    if (peers_++ == 0) peer_ = {old.block, old.warp};
    several_blocks_ |= old.block != peer_.block;
    several_warps_ |= old.warp != peer_.warp;
    return false;
  }

  const ShadowChecker& checker_;
  const BlockOrder& order_;
  const Region& region_;
  const WarpAccess& access_;
  Moment moment_;
  uint64_t line_offset_;
  Record new_;
  AccessClass class_;
  uint32_t end_;

  uint32_t peers_ = 0;
  Actor peer_;
  bool several_blocks_ = false;
  bool several_warps_ = false;
  bool merged_ = false;
};

ShadowChecker::ShadowChecker(std::span<const AccessClass> classes, const KernelFacts& facts, const BlockOrder& order,
                             Races& races, bool global)
    : classes_(classes), facts_(facts), order_(order), races_(races), global_(global) {}

template <class T>
[[gnu::noinline]] T* ShadowChecker::allocate(size_t count) {
  constexpr size_t first_chunk = size_t{16} << 10;
  constexpr size_t largest_chunk = size_t{8} << 20;
  const size_t size = count * sizeof(T);
  if (chunks_.empty() || chunk_used_ + size > chunks_.back().size()) {
    chunks_.emplace_back(
        std::max(size, chunks_.empty() ? first_chunk : std::min(largest_chunk, 4 * chunks_.back().size())));
    chunk_used_ = 0;
  }
  return reinterpret_cast<T*>(chunks_.back().data() + std::exchange(chunk_used_, chunk_used_ + size));
}

void ShadowChecker::recycle() {
  if (chunks_.size() > 1) chunks_.erase(chunks_.begin(), chunks_.end() - 1);
  chunk_used_ = 0;
}

void ShadowChecker::append(Bucket& bucket, const Record& record) {
  if (bucket.count == bucket.capacity) {
    bucket.capacity *= 2;
    bucket.records = std::copy_n(bucket.records, bucket.count, allocate<Record>(bucket.capacity)) - bucket.count;
  }
  bucket.records[bucket.count++] = record;
}

[[gnu::noinline]] void ShadowChecker::split(Line& line) {
  line.buckets = allocate<Bucket>(line_bytes / bucket_bytes);
  for (Bucket& bucket : std::span(line.buckets, line_bytes / bucket_bytes)) {
    bucket.records = bucket.first_records.data();
    bucket.count = 0;
    bucket.capacity = bucket.first_records.size();
  }
  for (const Record& record : line.records) {
    for_each_part(record, classes_[record.access].width,
                  [&](uint32_t bucket, const Record& part) { append(line.buckets[bucket], part); });
  }
}

// Most accesses meet no record but their own thread's, and need none of what `Visit` sets up.
template <class Count>
inline bool ShadowChecker::should_add(const Check& check, const Record& record, Record* records, Count& count) {
  const AccessClass ours = classes_[record.access];
  const uint32_t end = end_of(record, ours.width);
  for (uint32_t i = 0; i < count; ++i) {
    Record& old = records[i];
    const AccessClass theirs = classes_[old.access];
    if (end <= old.begin || end_of(old, theirs.width) <= record.begin) continue;
    const bool own_bytes = old.block == record.block && old.warp == record.warp && old.lanes == record.lanes &&
                           old.begin == record.begin && theirs.width == ours.width &&
                           old.consecutive == record.consecutive && (old.consecutive || std::has_single_bit(old.lanes));
    if (!own_bytes) return Visit(*this, check, record).run(records, count);
    if (ours.stands_in_for(theirs)) records[i--] = records[--count];
  }
  return true;
}

inline void ShadowChecker::check_line(const Check& check, Line& line, const Record& record) {
  const uint32_t width = check.access.site->width;
  if (line.generation != check.region.generation) {
    line.generation = check.region.generation;
    line.buckets = nullptr;
    line.count = 1;
    line.records[0] = record;
  } else if (line.buckets != nullptr) {
    for_each_part(record, width, [&](uint32_t index, const Record& part) {
      Bucket& bucket = line.buckets[index];
      if (should_add(check, part, bucket.records, bucket.count)) append(bucket, part);
    });
  } else if (should_add(check, record, line.records.data(), line.count)) {
    if (line.count < line.records.size()) {
      line.records[line.count++] = record;
    } else {
      split(line);
      for_each_part(record, width, [&](uint32_t index, const Record& part) { append(line.buckets[index], part); });
    }
  }
}

// Taking a lock waits for the line, so ask for those that this access or the next warps' will need.
void ShadowChecker::prefetch(const Region& region, const WarpAccess& access) {
  constexpr uint64_t lines_ahead = 4;
  const auto line_of = [&](uint32_t lane) { return region.lines + access.offset_of(lane) / line_bytes; };
  for (uint32_t half = 0; half < 2; ++half) {
    const LaneMask lanes = access.lanes_of_half(half);
    if (access.shapes[half] == WarpAccess::Shape::scattered) {
      for (const uint32_t lane : EachLane(lanes)) __builtin_prefetch(line_of(lane), 1);
    } else if (lanes != 0) {
      __builtin_prefetch(line_of(first_lane(lanes)) + lines_ahead, 1);
    }
  }
}

[[gnu::flatten]] void ShadowChecker::check(const Region& region, const WarpAccess& access, Moment moment) {
  const AccessSite& site = *access.site;
  const uint32_t width_shift = std::countr_zero(site.width);
  // Registered host memory may begin anywhere in a line, so the first line's offset can be negative.
  const uint64_t skew = region.object->base % line_bytes;
  if (global_) prefetch(region, access);
  LineLock lock(global_);
  access.for_each_run([&](Run run) {
    const bool consecutive = run.size != site.width;
    while (run.lanes != 0) {
      const uint32_t begin = (run.offset + skew) % line_bytes;
      LaneMask lanes = run.lanes;
      if (consecutive) {
        lanes &= lowest_lanes(std::min(warp_size, first_lane(lanes) + ((line_bytes - begin) >> width_shift)));
      } else if (site.action == AccessSite::Action::write) {
        lanes &= -lanes;  // Lanes that store to the same bytes may race with one another.
      }
      Line& line = region.lines[(run.offset + skew) / line_bytes];
      lock.move_to(line);
      check_line({region, access, moment, run.offset - begin}, line,
                 {order_.block(), moment.stamp, lanes, site.id, access.warp, begin, consecutive ? 1U : 0U});
      if (site.action == AccessSite::Action::write) write_through(region.values + run.offset, access, lanes);
      run.lanes &= ~lanes;
      if (consecutive) run.offset += line_bytes - begin;
    }
  });
}

}  // namespace warpgrind::checks
