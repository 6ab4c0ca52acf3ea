#pragma once

#include <array>
#include <cstdint>

#include "model/warp_access.h"
#include "support/byte_set.h"
#include "support/pages.h"

namespace warpgrind::cpu {

// Gathers one worker's accesses to an allocation into a set of bytes, which is complete only after `flush`.
class Touches {
 public:
  Touches(ByteSet& bytes, uint64_t size) : bytes_(bytes), size_(size) {}

  ByteSet& bytes() { return bytes_; }
  void add(const WarpAccess& access);
  void flush();

 private:
  // The lanes of half a warp at even steps, each with the same few bytes. The fields of a struct, or the columns that
  // successive warps walk down, come to one comb.
  struct Comb {
    const AccessSite* site = nullptr;
    LaneSpan span;
    uint64_t tooth = 0;  // A bit for each byte from a lane's offset on.
  };

  void add_scattered(const WarpAccess& access);
  void add_words(const WarpAccess& access);
  void flush(Comb& comb);

  ByteSet& bytes_;
  uint64_t size_;
  std::array<Comb, 2> combs_;
  uint64_t scattered_accesses_ = 0;
  Pages bitmap_;  // Of the whole allocation, once there have been enough scattered accesses to repay it.
};

}  // namespace warpgrind::cpu
