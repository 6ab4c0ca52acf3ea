#include "sample/unwritten.h"

#include <algorithm>
#include <cstring>

namespace warpgrind::sample {
namespace {

// A record takes an eighth of these. Managed memory moves to the host when its pattern is looked at.
constexpr uint64_t most_recorded_bytes = 512 << 20;
constexpr uint64_t largest_recorded = 64 << 20;
constexpr uint64_t largest_host_visible = 4 << 20;
constexpr uint64_t word_bytes = sizeof fresh_host_word;

LocatedBox part_of(Allocation& allocation, ByteRange range) {
  return {{allocation.base + range.begin, range.size()}, allocation.shared_from_this()};
}

LocatedBox on_host(const std::byte* bytes, uint64_t size) { return {{address_of(bytes), size}, nullptr, true}; }

bool has_record(const LocatedBox& place) { return place.allocation && place.allocation->definedness.is_tracked(); }

// Calls `visit(to, from, size)` with offsets from the beginnings of the boxes.
template <class Visit>
void for_each_stretch(const Box& to, const Box& from, Visit visit) {
  if (to.is_unbroken() && from.is_unbroken()) return visit(0, 0, to.span());
  for (uint64_t row = 0; row < to.rows(); ++row) visit(to.offset_of_row(row), from.offset_of_row(row), to.width);
}

}  // namespace

std::shared_ptr<Allocation> Unwritten::allocate(const MemoryObject& description) {
  std::shared_ptr<Allocation> allocation = real_.allocate(description);
  if (!allocation || description.kind == MemoryKind::registered) return allocation;
  const uint64_t size = allocation->size;
  if (is_host_visible(description.kind)) {
    if (size > largest_host_visible) return allocation;
    fill_with_fresh_host_bytes(allocation->data, size);
  } else {
    const auto pattern = std::as_bytes(std::span(&fresh_host_word, 1));
    const uint64_t words = size / word_bytes * word_bytes;
    if (words != 0) real_.fill(part_of(*allocation, {0, words}), pattern);
    if (words != size) real_.copy(part_of(*allocation, {words, size}), on_host(pattern.data(), size - words));
  }
  if (size > largest_recorded || recorded_bytes_ + size > most_recorded_bytes) return allocation;
  if (is_host_visible(description.kind) && has_libraries_) return allocation;
  if (is_host_visible(description.kind)) host_visible_.insert(allocation.get());
  recorded_bytes_ += size;
  allocation->definedness.track_afresh(size);
  return allocation;
}

void Unwritten::release(Allocation& allocation) {
  if (allocation.definedness.is_tracked()) recorded_bytes_ -= allocation.size;
  host_visible_.erase(&allocation);
  with_wrong_results_.erase(&allocation);
  real_.release(allocation);
}

// `offset` is where `bytes` lie in `state`, which starts at a whole word of the allocation.
void Unwritten::define_what_changed(Definedness& state, uint64_t offset, std::span<const std::byte> bytes) const {
  // Fewer bytes than this would too often equal the pattern by chance.
  const uint64_t telling = has_seen_all_ ? 1 : 4;
  const auto is_fresh = [&](uint64_t begin, uint64_t end) {
    const std::byte* const first = &bytes[begin - offset];
    if (end - begin == word_bytes) return std::memcmp(first, &fresh_host_word, word_bytes) == 0;
    const auto* const pattern = reinterpret_cast<const std::byte*>(&fresh_host_word) + (begin % word_bytes);
    return end - begin >= telling && std::memcmp(first, pattern, end - begin) == 0;
  };
  state.for_each_undefined({offset, offset + bytes.size()}, [&](ByteRange hole, OriginId origin) {
    if (origin > poison) return;
    uint64_t changed_from = hole.begin;
    for (uint64_t at = hole.begin, end = 0; at < hole.end; at = end) {
      end = std::min(hole.end, (at / word_bytes + 1) * word_bytes);
      if (!is_fresh(at, end)) continue;
      if (changed_from < at) state.define({changed_from, at});
      changed_from = end;
    }
    if (changed_from < hole.end) state.define({changed_from, hole.end});
  });
}

void Unwritten::copy(const LocatedBox& destination, const LocatedBox& source) {
  ++transfers_;
  real_.copy(destination, source);
  const bool may_have_holes = has_record(source) && !source.is_on_host();
  for_each_stretch(destination.box, source.box, [&](uint64_t to, uint64_t from, uint64_t size) {
    if (may_have_holes && destination.is_on_host()) {
      const auto* const arrived = static_cast<const std::byte*>(pointer_to(destination.box.begin + to));
      define_what_changed(source.allocation->definedness, source.offset() + from, {arrived, size});
    }
    if (!has_record(destination)) return;
    Definedness& state = destination.allocation->definedness;
    to += destination.offset();
    if (!may_have_holes || destination.is_on_host() || (!has_seen_all_ && !destination.is_device_only()))
      return state.define({to, to + size});
    state.copy_from(source.allocation->definedness, {source.offset() + from, source.offset() + from + size}, to);
    if (with_wrong_results_.contains(source.allocation.get())) with_wrong_results_.insert(destination.allocation.get());
  });
  for (const LocatedBox* place : {&destination, &source}) {
    if (has_record(*place)) place->allocation->definedness.extend_prefix();
  }
}

void Unwritten::fill(const LocatedBox& destination, std::span<const std::byte> pattern) {
  ++transfers_;
  real_.fill(destination, pattern);
  if (!has_record(destination)) return;
  Definedness& state = destination.allocation->definedness;
  destination.box.for_each_stretch(
      [&](uint64_t at, uint64_t size) { state.define({destination.offset() + at, destination.offset() + at + size}); });
  state.extend_prefix();
}

void Unwritten::read(Allocation& allocation, uint64_t offset, std::span<std::byte> bytes, Definedness& state) {
  const ByteRange range{offset, offset + bytes.size()};
  real_.copy(on_host(bytes.data(), bytes.size()), part_of(allocation, range));
  state.reset(bytes.size(), Definedness::Threads::one);
  if (allocation.kind == MemoryKind::registered || allocation.kind == MemoryKind::variable ||
      allocation.kind == MemoryKind::constant)
    return state.define({0, bytes.size()});
  if (!allocation.definedness.is_tracked()) {
    // With no record, only whole words tell.
    state.define({bytes.size() / word_bytes * word_bytes, bytes.size()});
    return define_what_changed(state, 0, bytes);
  }
  // The host's writes to pinned and managed memory are judged as they are on the CPU.
  notice_host_writes(allocation, range);
  define_what_changed(allocation.definedness, offset, bytes);
  state.copy_from(allocation.definedness, range, 0);
}

bool Unwritten::accepts_wrong_results_in(Allocation& allocation) {
  if (has_libraries_ || !allocation.definedness.is_tracked()) return false;
  with_wrong_results_.insert(&allocation);
  return true;
}

void Unwritten::note_write(Allocation& allocation, const Allocation& copy, ByteRange range) {
  if (copy.definedness.is_defined(range) || !accepts_wrong_results_in(allocation))
    return allocation.definedness.define(range);
  allocation.definedness.copy_from(copy.definedness, range, range.begin);
}

void Unwritten::write(Allocation& allocation, const Allocation& copy, ByteRange range) {
  real_.copy(part_of(allocation, range), on_host(copy.data + range.begin, range.size()));
  note_write(allocation, copy, range);
}

void Unwritten::note_libraries() {
  has_libraries_ = true;
  note_unseen_writes();
}

void Unwritten::note_unseen_writes() {
  has_seen_all_ = false;
  // The host's reads of these are judged a byte at a time.
  for (Allocation* allocation : std::exchange(host_visible_, {})) allocation->definedness.define({0, allocation->size});
  for (Allocation* allocation : std::exchange(with_wrong_results_, {})) {
    allocation->definedness.for_each_undefined({0, allocation->size}, [&](ByteRange hole, OriginId origin) {
      if (origin > poison) allocation->definedness.define(hole);
    });
  }
}

}  // namespace warpgrind::sample
