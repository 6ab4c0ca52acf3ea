#include "cpu/machine/touches.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace warpgrind::cpu {
namespace {

uint64_t element_of(const AccessSite& site) { return (uint64_t{1} << site.width) - 1; }

std::vector<uint64_t> bitmap_for(uint64_t size) { return std::vector<uint64_t>((size + 63) / 64); }

// Clearing and reading a bitmap costs about as much as this many accesses that each need a new part of a set.
uint64_t accesses_that_repay(uint64_t size) { return 16 + (size >> 14); }

}  // namespace

uint64_t* SharedBitmap::words_after(uint64_t own_words) {
  if (own_words_.fetch_add(own_words, std::memory_order_relaxed) < accesses_that_repay(size_)) return nullptr;
  std::call_once(is_made_, [&] { words_ = bitmap_for(size_); });
  return words_.data();
}

void SharedBitmap::add_to(ByteSet& bytes) const {
  const std::span words(words_);
  for (auto word = words.begin(); word != words.end();) {
    const auto end = std::find_if(word, words.end(), [](uint64_t bits) { return bits != ~uint64_t{0}; });
    const auto number = static_cast<uint64_t>(end - words.begin());
    if (end != word) bytes.add(ByteRange{64 * static_cast<uint64_t>(word - words.begin()), 64 * number});
    if (end == words.end()) return;
    if (*end != 0) bytes.add_word(number, *end);
    word = end + 1;
  }
}

Touches::Touches(ByteSet& bytes, SharedBitmap& shared) : bytes_(bytes), shared_(shared) {}

void Touches::add_own_word(uint64_t word, uint64_t bits) {
  bytes_.add_word(word, bits);
  constexpr uint64_t batch = 32;
  if (++own_words_ % batch == 0) shared_words_ = shared_.words_after(batch);
}

void Touches::add(ByteRange range) {
  constexpr uint64_t long_stretch = 16 << 10;
  if (range.size() >= long_stretch) return bytes_.add(range);
  for_each_word(range, [&](uint64_t word, uint64_t bits) { add_word(word, bits); });
}

[[gnu::flatten]] void Touches::add_words(const WarpAccess& access) {
  access.for_each_word([&](uint64_t word, uint64_t bits) { add_word(word, bits); });
}

void Touches::add_scattered(const WarpAccess& access) {
  if (bitmap_.empty()) {
    if (++scattered_accesses_ < accesses_that_repay(shared_.size())) return add_words(access);
    bitmap_ = bitmap_for(shared_.size());
  }
  uint64_t* const words = bitmap_.data() + (access.base_offset / 64);
  const uint32_t* const offsets = access.scattered;
  const uint64_t element = element_of(*access.site);
  for (const uint32_t lane : EachLane(access.lanes)) words[offsets[lane] / 64] |= element << (offsets[lane] % 64);
}

void Touches::add(const WarpAccess& access) {
  const uint32_t width = access.site->width;
  if (access.scattered != nullptr) return add_scattered(access);
  if (access.stride <= width) return add_words(access);
  for (uint32_t half = 0; half < 2; ++half) {
    const LaneMask lanes = access.lanes_of_half(half);
    if (lanes == 0) continue;
    Comb& comb = combs_[half];
    const uint64_t offset = access.offset_of(first_lane(lanes));
    if (comb.span.lanes == lanes && comb.span.stride == access.stride) {
      const uint64_t lead = comb.span.offset - offset;
      if (lead <= static_cast<uint64_t>(std::countl_zero(comb.tooth))) {
        comb.tooth <<= lead;
        comb.span.offset = offset;
      }
      if (const uint64_t shift = offset - comb.span.offset; shift <= 64 - width) {
        comb.tooth |= element_of(*access.site) << shift;
        continue;
      }
    }
    flush(comb);
    comb = {access.site, {lanes, access.stride, offset}, element_of(*access.site)};
  }
}

void Touches::flush(Comb& comb) {
  const LaneSpan span = std::exchange(comb.span, {});
  if (span.lanes == 0) return;
  if (span.stride <= 64 && comb.tooth == ~uint64_t{0} >> (64 - span.stride) && has_no_gap(span.lanes)) {
    for_each_word(span.extent(span.stride), [&](uint64_t word, uint64_t bits) { add_word(word, bits); });
  } else if (span.stride <= 32 && comb.tooth == element_of(*comb.site)) {
    const uint32_t base = (span.offset % 64) - (first_lane(span.lanes) * span.stride);
    add_words({comb.site, 0, span.lanes, span.offset / 64 * 64, nullptr, {base, base}, span.stride});
  } else {
    for (const uint32_t lane : EachLane(span.lanes)) {
      const uint64_t offset = span.offset_of(lane);
      add_word(offset / 64, comb.tooth << (offset % 64));
      if (const uint64_t rest = comb.tooth >> 1 >> (63 - (offset % 64))) add_word((offset / 64) + 1, rest);
    }
  }
}

void Touches::flush() {
  for (Comb& comb : combs_) flush(comb);
  scattered_accesses_ = 0;
  const std::vector<uint64_t> bitmap = std::exchange(bitmap_, {});
  for (uint64_t word = 0; word < bitmap.size(); ++word) {
    if (bitmap[word] != 0) add_word(word, bitmap[word]);
  }
}

}  // namespace warpgrind::cpu
