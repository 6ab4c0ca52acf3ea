#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "support/bit_range.h"

namespace warpgrind {

// An exact set of offsets within one allocation: a bit per byte, in chunks that take no room while empty or full.
class ByteSet {
 public:
  void add(ByteRange range);
  void add(const ByteSet& other);
  // The same, but it may leave anything in `other`.
  void absorb(ByteSet& other);

  bool empty() const { return chunks_.empty(); }
  // One more than the highest offset.
  uint64_t end() const;
  // The first unbroken stretch of bytes that lie in both.
  std::optional<ByteRange> first_overlap(ByteRange range) const;
  std::optional<ByteRange> first_overlap(const ByteSet& other) const;
  // Visits the longest unbroken stretches, in ascending order.
  void for_each_range(const std::function<void(ByteRange)>& visit) const;

  // For a kernel's many small accesses: adds the `bits` of the 64 offsets from `64 * word`.
  void add_word(uint64_t word, uint64_t bits) {
    const uint64_t index = word / chunk_words - first_chunk_;
    Bits* words = index < chunks_.size() ? chunks_[index].bits.get() : nullptr;
    if (words == nullptr) [[unlikely]]
      return add_word_to_bare_chunk(word, bits);
    (*words)[word % chunk_words] |= bits;
  }
  // `add`, for a size from 1 to 64 or a small multiple of 64.
  void add_small(uint64_t offset, uint32_t size) {
    const uint64_t index = (offset >> chunk_shift) - first_chunk_;
    const uint64_t word = offset % chunk_bytes / 64;
    const uint64_t count = (size + 63) / 64;
    if (index >= chunks_.size() || !chunks_[index].bits || word + count >= chunk_words) [[unlikely]]
      return add(ByteRange{offset, offset + size});
    uint64_t* words = &(*chunks_[index].bits)[word];
    const uint64_t bits = ~uint64_t{0} >> (-size % 64);
    words[0] |= bits << (offset % 64);
    for (uint64_t i = 1; i < count; ++i) words[i] = bits;
    words[count] |= bits >> 1 >> (63 - offset % 64);
  }

 private:
  static constexpr uint32_t chunk_shift = 14;
  static constexpr uint64_t chunk_bytes = uint64_t{1} << chunk_shift;
  static constexpr uint64_t chunk_words = chunk_bytes / 64;
  using Bits = std::array<uint64_t, chunk_words>;

  struct Chunk {
    std::unique_ptr<Bits> bits;  // Null while the chunk is empty or full.
    bool full = false;
  };

  void add_word_to_bare_chunk(uint64_t word, uint64_t bits);
  Chunk& chunk_at(uint64_t number);
  const Chunk& chunk_or_empty(uint64_t number) const;
  ByteRange extent() const;
  // The first offset of `range` that is (or is not) in both sets, or `range.end`.
  uint64_t find(ByteRange range, bool present, const ByteSet& other) const;
  std::optional<ByteRange> first_stretch(ByteRange range, const ByteSet& other) const;

  uint64_t first_chunk_ = 0;
  std::vector<Chunk> chunks_;
};

}  // namespace warpgrind
