#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "model/bit_range.h"

namespace warpgrind {

// An exact set of offsets within one allocation: a bit per byte, in chunks that take no room while empty or full.
class ByteSet {
 public:
  void add(ByteRange range);
  void add(const ByteSet& other);

  bool empty() const { return chunks_.empty(); }
  // The first unbroken stretch of bytes that lie in both.
  std::optional<ByteRange> first_overlap(ByteRange range) const;
  std::optional<ByteRange> first_overlap(const ByteSet& other) const;
  // Visits the longest unbroken stretches, in ascending order.
  void for_each_range(const std::function<void(ByteRange)>& visit) const;

  // `add`, for a kernel's many small accesses.
  void add_small(uint64_t offset, uint64_t size) {
    const uint64_t index = (offset >> chunk_shift) - first_chunk_;
    const uint64_t begin = offset % chunk_bytes;
    if (index < chunks_.size() && chunks_[index].bits && begin + size <= chunk_bytes) {
      Bits& words = *chunks_[index].bits;
      for_each_word({begin, begin + size}, [&](uint64_t word, uint64_t bits) { words[word] |= bits; });
    } else {
      add(ByteRange{offset, offset + size});
    }
  }

  // `add`, for up to 16 bytes that are aligned to their size.
  void add_aligned(uint64_t offset, uint32_t size) {
    const uint64_t index = (offset >> chunk_shift) - first_chunk_;
    if (index < chunks_.size() && chunks_[index].bits) {
      (*chunks_[index].bits)[offset % chunk_bytes / 64] |= ((uint64_t{1} << size) - 1) << (offset % 64);
    } else {
      add(ByteRange{offset, offset + size});
    }
  }

 private:
  static constexpr uint32_t chunk_shift = 14;
  static constexpr uint64_t chunk_bytes = uint64_t{1} << chunk_shift;
  using Bits = std::array<uint64_t, chunk_bytes / 64>;

  struct Chunk {
    std::unique_ptr<Bits> bits;  // Null while the chunk is empty or full.
    bool full = false;
  };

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
