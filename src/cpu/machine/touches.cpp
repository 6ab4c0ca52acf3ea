#include "cpu/machine/touches.h"

#include <bit>
#include <utility>

namespace warpgrind::cpu {
namespace {

uint64_t element_of(const AccessSite& site) { return (uint64_t{1} << site.width) - 1; }

}  // namespace

[[gnu::flatten]] void Touches::add_words(const WarpAccess& access) {
  access.for_each_word([&](uint64_t word, uint64_t bits) { bytes_.add_word(word, bits); });
}

void Touches::add_scattered(const WarpAccess& access) {
  constexpr uint64_t bytes_for_each_access = 16 << 10;
  if (bitmap_.size() == 0) {
    if (++scattered_accesses_ < 16 + (size_ / bytes_for_each_access)) return add_words(access);
    bitmap_ = Pages((size_ + 63) / 64 * sizeof(uint64_t), Pages::cautious_use(size_));
  }
  uint64_t* const words = bitmap_.data<uint64_t>() + (access.base_offset / 64);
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
    for_each_word(span.extent(span.stride), [&](uint64_t word, uint64_t bits) { bytes_.add_word(word, bits); });
  } else if (span.stride <= 32 && comb.tooth == element_of(*comb.site)) {
    const uint32_t base = (span.offset % 64) - (first_lane(span.lanes) * span.stride);
    add_words({comb.site, 0, span.lanes, span.offset / 64 * 64, nullptr, {base, base}, span.stride});
  } else {
    for (const uint32_t lane : EachLane(span.lanes)) {
      const uint64_t offset = span.offset_of(lane);
      bytes_.add_word(offset / 64, comb.tooth << (offset % 64));
      if (const uint64_t rest = comb.tooth >> 1 >> (63 - (offset % 64))) bytes_.add_word((offset / 64) + 1, rest);
    }
  }
}

void Touches::flush() {
  for (Comb& comb : combs_) flush(comb);
  const Pages bitmap = std::exchange(bitmap_, {});
  for (uint64_t word = 0; word < bitmap.size() / sizeof(uint64_t); ++word) {
    if (const uint64_t bits = bitmap.data<uint64_t>()[word]) bytes_.add_word(word, bits);
  }
}

}  // namespace warpgrind::cpu
