#include "memory/definedness.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "support/bit_range.h"

namespace warpgrind {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

}  // namespace

void Definedness::reset(uint64_t size, Threads threads) {
  if (defined_prefix() == untracked) return;
  const uint64_t bytes = (size + 63) / 64 * sizeof(uint64_t);
  if (bytes == bits_.size() && bytes != 0) {
    std::memset(bits_.data(), 0, bytes);
  } else {
    bits_ = Pages(bytes, Pages::cautious_use(size));
  }
  if (has_origins_.load(relaxed)) origins_ = Pages();
  has_origins_.store(false, relaxed);
  if (has_partly_.load(relaxed)) partly_ = Pages();
  has_partly_.store(false, relaxed);
  excused_.store(false, relaxed);
  prefix_.store(0, relaxed);
  size_ = size;
  threads_ = threads;
}

void Definedness::set_bits(ByteRange range) {
  for_each_word(range, [&](uint64_t word, uint64_t bits) { define_word(word, bits); });
}

void Definedness::clear_bits(ByteRange range) {
  for_each_word(range, [&](uint64_t word, uint64_t bits) {
    if ((word_at(word).load(relaxed) & bits) != 0) word_at(word).fetch_and(~bits, relaxed);
  });
  uint64_t prefix = defined_prefix();
  while (range.begin < prefix && !prefix_.compare_exchange_weak(prefix, range.begin, relaxed)) {
  }
}

void Definedness::undefine(ByteRange range, OriginId origin) {
  if (range.size() == 0) return;
  if (origin != never_written && !has_origins_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(origins_mutex_);
    if (origins_.size() == 0) origins_ = Pages(size_ * sizeof(OriginId), Pages::Use::sparse);
    has_origins_.store(true, std::memory_order_release);
  }
  if (has_origins_.load(std::memory_order_acquire)) {
    std::fill_n(origins_.data<OriginId>() + range.begin, range.size(), origin);
  }
  if (has_partly_.load(std::memory_order_acquire)) std::fill_n(partly_.data<uint8_t>() + range.begin, range.size(), 0);
  clear_bits(range);
}

void Definedness::undefine_bits(uint64_t offset, uint8_t bits, OriginId origin) {
  if (bits == 0 || (bits != UINT8_MAX && !counts_bits_)) return define({offset, offset + 1});
  undefine({offset, offset + 1}, origin);
  if (bits == UINT8_MAX) return;
  if (!has_partly_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(origins_mutex_);
    if (partly_.size() == 0) partly_ = Pages(size_, Pages::Use::sparse);
    has_partly_.store(true, std::memory_order_release);
  }
  partly_.data<uint8_t>()[offset] = ~bits;
}

uint8_t Definedness::undefined_bits_at(uint64_t offset) const {
  return has_partly_.load(std::memory_order_acquire) ? ~partly_.data<uint8_t>()[offset] : UINT8_MAX;
}

void Definedness::copy_from(const Definedness& source, ByteRange from, uint64_t to) {
  std::vector<std::pair<ByteRange, OriginId>> holes;
  source.for_each_undefined(from, [&](ByteRange hole, OriginId origin) { holes.emplace_back(hole, origin); });
  std::vector<std::tuple<uint64_t, uint8_t, OriginId>> parts;
  for (ByteRange left = from; source.has_partly_ && (left.begin = source.find(left, false)) < left.end; ++left.begin) {
    const uint8_t bits = source.undefined_bits_at(left.begin);
    if (bits != UINT8_MAX) parts.emplace_back(left.begin - from.begin + to, bits, source.origin_at(left.begin));
  }
  define({to, to + from.size()});

  for (const auto& [hole, origin] : holes) undefine({hole.begin - from.begin + to, hole.end - from.begin + to}, origin);
  for (const auto& [offset, bits, origin] : parts) undefine_bits(offset, bits, origin);
}

uint64_t Definedness::find(ByteRange range, bool defined) const {
  return find_set_bit(range, [&](uint64_t word) {
    const uint64_t bits = word_at(word).load(relaxed);
    return defined ? bits : ~bits;
  });
}

bool Definedness::all_bits_set(ByteRange range) const { return find(range, false) == range.end; }

OriginId Definedness::origin_at(uint64_t offset) const {
  const OriginId origin = has_origins_.load(std::memory_order_acquire) ? origins_.data<OriginId>()[offset] : 0;
  return origin == never_written && excused_.load(relaxed) ? poison : origin;
}

void Definedness::for_each_undefined(ByteRange range, const std::function<void(ByteRange, OriginId)>& visit) const {
  if (range.end <= defined_prefix()) return;
  range.begin = std::max(range.begin, defined_prefix());
  while ((range.begin = find(range, false)) < range.end) {
    const uint64_t hole_end = find(range, true);
    while (range.begin < hole_end) {
      const OriginId origin = origin_at(range.begin);
      const auto counts = [&](uint64_t at) { return undefined_bits_at(at) == UINT8_MAX || is_wrong_result(origin); };
      uint64_t end = has_origins_.load(relaxed) ? range.begin + 1 : hole_end;
      if (counts(range.begin)) {
        while (end < hole_end && origin_at(end) == origin && counts(end)) ++end;
        visit({range.begin, end}, origin);
      }
      range.begin = end;
    }
  }
}

void Definedness::extend_prefix() {
  if (!is_tracked()) return;
  prefix_.store(find({defined_prefix(), size_}, false), relaxed);
}

}  // namespace warpgrind
