#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "model/warp_access.h"
#include "support/byte_set.h"

namespace warpgrind::cpu {

// A bit for each byte of an allocation, for all workers of a launch. Where their accesses interleave, each would
// otherwise build a set as large as this, and the sets would have to be merged.
class SharedBitmap {
 public:
  explicit SharedBitmap(uint64_t size) : size_(size) {}

  uint64_t size() const { return size_; }
  // Null until the workers together have added enough words to sets of their own to repay it.
  uint64_t* words_after(uint64_t own_words);
  // Once the workers have ended.
  void add_to(ByteSet& bytes) const;

 private:
  uint64_t size_;
  std::atomic<uint64_t> own_words_ = 0;
  std::once_flag is_made_;
  std::vector<uint64_t> words_;
};

// Gathers one worker's accesses to an allocation. After `flush`, each byte is in the set or in the shared bitmap.
class Touches {
 public:
  Touches(ByteSet& bytes, SharedBitmap& shared);

  void add(const WarpAccess& access);
  void add(ByteRange range);
  // For a size from 1 to 64 or a small multiple of 64.
  void add_small(uint64_t offset, uint32_t size) {
    for_each_word({offset, offset + size}, [&](uint64_t word, uint64_t bits) { add_word(word, bits); });
  }
  void flush();

 private:
  // The lanes of half a warp at even steps, each with the same few bytes. The fields of a struct, or the columns that
  // successive warps walk down, come to one comb.
  struct Comb {
    const AccessSite* site = nullptr;
    LaneSpan span;
    uint64_t tooth = 0;  // A bit for each byte from a lane's offset on.
  };

  void add_word(uint64_t word, uint64_t bits) {
    if (shared_words_ == nullptr) [[unlikely]]
      return add_own_word(word, bits);
    const std::atomic_ref target(shared_words_[word]);
    if ((target.load(std::memory_order_relaxed) & bits) == bits) return;
    bits == ~uint64_t{0} ? target.store(bits, std::memory_order_relaxed)
                         : void(target.fetch_or(bits, std::memory_order_relaxed));
  }
  void add_own_word(uint64_t word, uint64_t bits);
  void add_scattered(const WarpAccess& access);
  void add_words(const WarpAccess& access);
  void flush(Comb& comb);

  ByteSet& bytes_;
  SharedBitmap& shared_;
  uint64_t* shared_words_ = nullptr;
  uint64_t own_words_ = 0;
  std::array<Comb, 2> combs_;
  uint64_t scattered_accesses_ = 0;
  std::vector<uint64_t> bitmap_;  // The same for scattered accesses, whose atomic updates would cost too much.
};

}  // namespace warpgrind::cpu
