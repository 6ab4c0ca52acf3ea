#include "support/byte_set.h"

#include <algorithm>

#include "support/bit_range.h"

namespace warpgrind {

ByteSet::Chunk& ByteSet::chunk_at(uint64_t number) {
  if (chunks_.empty()) first_chunk_ = number;
  if (number < first_chunk_) {
    // Doubling downwards keeps a descending walk linear.
    const uint64_t added = std::min(first_chunk_, std::max<uint64_t>(first_chunk_ - number, chunks_.size()));
    chunks_.resize(chunks_.size() + added);
    std::rotate(chunks_.begin(), chunks_.end() - static_cast<ptrdiff_t>(added), chunks_.end());
    first_chunk_ -= added;
  }
  if (number - first_chunk_ >= chunks_.size()) chunks_.resize(number - first_chunk_ + 1);
  return chunks_[number - first_chunk_];
}

const ByteSet::Chunk& ByteSet::chunk_or_empty(uint64_t number) const {
  static const Chunk empty;
  return number - first_chunk_ < chunks_.size() ? chunks_[number - first_chunk_] : empty;
}

ByteRange ByteSet::extent() const {
  return {first_chunk_ << chunk_shift, (first_chunk_ + chunks_.size()) << chunk_shift};
}

void ByteSet::add(ByteRange range) {
  while (range.begin < range.end) {
    Chunk& chunk = chunk_at(range.begin >> chunk_shift);
    const uint64_t begin = range.begin % chunk_bytes;
    const uint64_t size = std::min(range.size(), chunk_bytes - begin);
    if (size == chunk_bytes) {
      chunk = {nullptr, true};
    } else if (!chunk.full) {
      if (!chunk.bits) chunk.bits = std::make_unique<Bits>();
      for_each_word({begin, begin + size}, [&](uint64_t word, uint64_t bits) { (*chunk.bits)[word] |= bits; });
    }
    range.begin += size;
  }
}

void ByteSet::add_word_to_bare_chunk(uint64_t word, uint64_t bits) {
  Chunk& chunk = chunk_at(word / chunk_words);
  if (chunk.full) return;
  chunk.bits = std::make_unique<Bits>();
  (*chunk.bits)[word % chunk_words] = bits;
}

void ByteSet::absorb(ByteSet& other) {
  for (size_t i = 0; i < other.chunks_.size(); ++i) {
    if (!other.chunks_[i].bits) continue;
    Chunk& to = chunk_at(other.first_chunk_ + i);
    if (!to.full && !to.bits) to.bits = std::move(other.chunks_[i].bits);
  }
  add(other);
}

void ByteSet::add(const ByteSet& other) {
  for (size_t i = 0; i < other.chunks_.size(); ++i) {
    const Chunk& from = other.chunks_[i];
    if (!from.full && !from.bits) continue;
    Chunk& to = chunk_at(other.first_chunk_ + i);
    if (to.full) continue;
    uint64_t in_all_words = ~uint64_t{0};
    if (from.bits) {
      if (!to.bits) to.bits = std::make_unique<Bits>();
      for (size_t word = 0; word < to.bits->size(); ++word) in_all_words &= (*to.bits)[word] |= (*from.bits)[word];
    }
    if (in_all_words == ~uint64_t{0}) to = {nullptr, true};
  }
}

uint64_t ByteSet::end() const {
  for (size_t i = chunks_.size(); i-- > 0;) {
    const uint64_t begin = (first_chunk_ + i) << chunk_shift;
    if (chunks_[i].full) return begin + chunk_bytes;
    for (size_t word = chunks_[i].bits ? chunk_words : 0; word-- > 0;) {
      if (const uint64_t bits = (*chunks_[i].bits)[word]) return begin + 64 * word + std::bit_width(bits);
    }
  }
  return 0;
}

uint64_t ByteSet::find(ByteRange range, bool present, const ByteSet& other) const {
  const auto is_filled = [](const Chunk& chunk) {
    static constexpr Bits ones = [] {
      Bits bits{};
      bits.fill(~uint64_t{0});
      return bits;
    }();
    return chunk.full || *chunk.bits == ones;
  };
  while (range.begin < range.end) {
    const Chunk& ours = chunk_or_empty(range.begin >> chunk_shift);
    const Chunk& theirs = other.chunk_or_empty(range.begin >> chunk_shift);
    const ByteRange part{range.begin, std::min(range.end, (range.begin | (chunk_bytes - 1)) + 1)};
    const bool none = (!ours.bits && !ours.full) || (!theirs.bits && !theirs.full);
    if (none || (!present && is_filled(ours) && (&ours == &theirs || is_filled(theirs))) ||
        (ours.full && theirs.full)) {
      if (present != none) return part.begin;
    } else {
      const Bits& a = ours.bits ? *ours.bits : *theirs.bits;
      const Bits& b = theirs.bits ? *theirs.bits : a;
      const uint64_t flip = present ? 0 : ~uint64_t{0};
      const uint64_t found =
          find_set_bit(part, [&](uint64_t word) { return (a[word % a.size()] & b[word % b.size()]) ^ flip; });
      if (found != part.end) return found;
    }
    range.begin = part.end;
  }
  return range.end;
}

std::optional<ByteRange> ByteSet::first_stretch(ByteRange range, const ByteSet& other) const {
  range.begin = std::max({range.begin, extent().begin, other.extent().begin});
  range.end = std::min({range.end, extent().end, other.extent().end});
  const uint64_t begin = find(range, true, other);
  if (begin >= range.end) return std::nullopt;
  return ByteRange{begin, find({begin, range.end}, false, other)};
}

std::optional<ByteRange> ByteSet::first_overlap(ByteRange range) const { return first_stretch(range, *this); }

std::optional<ByteRange> ByteSet::first_overlap(const ByteSet& other) const { return first_stretch(extent(), other); }

void ByteSet::for_each_range(const std::function<void(ByteRange)>& visit) const {
  ByteRange rest = extent();
  while (const auto stretch = first_overlap(rest)) {
    visit(*stretch);
    rest.begin = stretch->end;
  }
}

}  // namespace warpgrind
