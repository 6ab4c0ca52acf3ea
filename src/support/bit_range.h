// Ranges of bytes, and bitmaps with a bit per byte, kept in 64-bit words.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace warpgrind {

// Offsets in [begin, end).
struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool operator==(const ByteRange&) const = default;
};

// Calls `visit(word, bits)` for each word that holds bits of `range`.
template <class Visit>
void for_each_word(ByteRange range, Visit visit) {
  if (range.begin >= range.end) return;
  const uint64_t last = (range.end - 1) / 64;
  uint64_t bits = ~uint64_t{0} << (range.begin % 64);
  for (uint64_t word = range.begin / 64; word < last; ++word) {
    visit(word, bits);
    bits = ~uint64_t{0};
  }
  visit(last, bits & (~uint64_t{0} >> (63 - (range.end - 1) % 64)));
}

// The first offset of `range` whose bit is set in `word_at(word)`, or `range.end`.
template <class WordAt>
uint64_t find_set_bit(ByteRange range, WordAt word_at) {
  if (range.begin >= range.end) return range.end;
  const uint64_t last = (range.end - 1) / 64;
  uint64_t word = range.begin / 64;
  uint64_t bits = word_at(word) & (~uint64_t{0} << (range.begin % 64));
  while (bits == 0 && word < last) bits = word_at(++word);
  return std::min(range.end, 64 * word + std::countr_zero(bits));
}

}  // namespace warpgrind
