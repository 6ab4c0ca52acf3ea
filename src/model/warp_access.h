#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "memory/place.h"
#include "model/lanes.h"
#include "ptx/spelling.h"
#include "support/bit_range.h"

namespace warpgrind {

using ptx::Scope;

// One instruction that touches memory.
struct AccessSite {
  enum class Action : uint8_t { read, write, update };

  // What an atomic or volatile access is for, as far as the shape of the code tells.
  enum class Purpose : uint8_t {
    data,
    test,    // The value that it reads only decides branches.
    wait,    // The value decides whether a loop tries again, or whether a swap has won.
    ticket,  // It counts, and the thread tests whether its number is a certain one.
    signal,  // It stores to a word that the same code also waits on.
    claim,   // It marks as taken a word that was awaited with no atomic, as a lock made of `volatile` alone does.
  };
  // Who carries it out. The last three are agents: they go on by themselves until a thread waits for them.
  enum class Doer : uint8_t { thread, small_copy, bulk_copy, product, remote_store };
  static constexpr uint16_t no_parameter = UINT16_MAX;

  const Site* site = nullptr;
  uint32_t id = 0;  // Dense within a kernel.
  Action action = Action::read;
  uint8_t width = 4;        // Bytes per lane: a power of two up to 16.
  uint8_t value_width = 4;  // Of each value of a vector access; else equal to `width`.
  bool atomic = false;      // Also relaxed, acquire and release loads and stores.
  bool is_volatile = false;
  bool acquires = false;
  bool releases = false;
  bool counts = false;         // An atomic add, increment or decrement.
  bool observes = false;       // An atomic or volatile access whose result is used.
  bool locks = false;          // A relaxed attempt to swap a zero for something else, whose outcome is tested.
  bool unlocks = false;        // It stores a zero.
  bool seeds_swap = false;     // A plain read whose value only starts or skips a loop of compare-and-swap there.
  bool is_replicated = false;  // A plain read of one word by all of a block, which leads only to writes of such words.
  bool is_widened = false;     // It moves the aligned word around the byte that it stands for.
  bool non_coherent = false;   // It may come from a cache that misses the launch's own writes, as with `__ldg`.
  Purpose purpose = Purpose::data;
  Scope scope = Scope::system;
  uint16_t parameter = no_parameter;  // The offset of the one kernel parameter that its address comes from.
  uint32_t element_size = 0;  // What the index in the source is multiplied by, or 0 where the code does not show it.

  Doer doer = Doer::thread;
  bool is_mbarrier = false;

  bool is_by_agent() const { return doer >= Doer::bulk_copy; }
  // Its event comes with `WarpAccess::values`.
  bool stores_registers() const { return action == Action::write && !is_by_agent(); }
  bool writes() const { return action != Action::read; }
  bool is_strong() const { return atomic || is_volatile; }
};

// Lanes whose offsets grow evenly with their number. Some lanes between them may be left out.
struct LaneSpan {
  LaneMask lanes = 0;
  uint32_t stride = 0;
  uint64_t offset = 0;  // Of the first.

  uint64_t offset_of(uint32_t lane) const { return offset + uint64_t{lane - first_lane(lanes)} * stride; }
  // Whether elements of this width leave no byte out between the first and the last.
  bool is_solid(uint32_t width) const { return stride == 0 || (stride == width && has_no_gap(lanes)); }
  ByteRange extent(uint32_t width) const { return {offset, offset_of(last_lane(lanes)) + width}; }
};

// One execution of an access by lanes of a warp, all aligned and inside the same object.
struct WarpAccess {
  static constexpr uint32_t half_size = warp_size / 2;
  static constexpr uint32_t max_stride = 1U << 24;

  const AccessSite* site = nullptr;
  uint32_t warp = 0;
  LaneMask lanes = 0;
  uint64_t base_offset = 0;  // A multiple of 64, from which the offsets below count, so that they fit in 32 bits.
  // By lane. Null where each offset is instead the base of the lane's half plus `lane * stride`, modulo 2^32. Halves
  // are told apart because the rows of a two-dimensional block are often 16 threads wide.
  const uint32_t* scattered = nullptr;
  std::array<uint32_t, 2> half_bases{};
  uint32_t stride = 0;
  // For a plain write, the registers stored: 32 lanes of 8 bytes each for 8-byte values, else of 4.
  std::array<const std::byte*, 4> values{};

  uint32_t offset_from_base(uint32_t lane) const {
    return scattered != nullptr ? scattered[lane] : half_bases[lane / half_size] + lane * stride;
  }
  uint64_t offset_of(uint32_t lane) const { return base_offset + offset_from_base(lane); }
  LaneMask lanes_of_half(uint32_t half) const { return lanes & (0xFFFFU << (half * half_size)); }

  // Visits the lanes in ascending order, in few runs.
  template <class Visit>
  void for_each_span(Visit visit) const {
    for (LaneMask left = lanes; left != 0;) {
      const uint32_t first = first_lane(left);
      LaneSpan run{left, stride, offset_of(first)};
      if (scattered != nullptr) {
        uint32_t end = first + 1;
        const auto advances_by = [&](uint32_t step) {
          return end < warp_size && has_lane(left, end) && scattered[end] == uint64_t{scattered[end - 1]} + step;
        };
        run.stride = advances_by(site->width) ? site->width : 0;
        while (advances_by(run.stride)) ++end;
        run.lanes &= lowest_lanes(end);
      } else if (first < half_size && half_bases[0] != half_bases[1]) {
        run.lanes = lanes_of_half(0);
      }
      left &= ~run.lanes;
      visit(run);
    }
  }

  // Calls `visit(word, bits)` with the bytes touched, as in a bitmap of the object. A word may come more than once.
  template <class Visit>
  void for_each_word(Visit visit) const {
    const uint32_t width = site->width;
    const uint64_t element = (uint64_t{1} << width) - 1;
    if (scattered != nullptr) {
      for (const uint32_t lane : EachLane(lanes))
        visit((base_offset + scattered[lane]) / 64, element << (scattered[lane] % 64));
      return;
    }
    for_each_span([&](const LaneSpan& run) {
      if (run.is_solid(width)) return warpgrind::for_each_word(run.extent(width), visit);
      if (run.stride <= 32 && has_no_gap(run.lanes)) return for_each_word_of_comb(run, element, visit);
      uint64_t word = run.offset / 64;
      uint64_t bits = 0;
      for (const uint32_t lane : EachLane(run.lanes)) {
        const uint64_t offset = run.offset_of(lane);
        if (offset / 64 != word) visit(std::exchange(word, offset / 64), std::exchange(bits, 0));
        bits |= element << (offset % 64);
      }
      visit(word, bits);
    });
  }

 private:
  // For several elements to a word, evenly spaced.
  template <class Visit>
  void for_each_word_of_comb(const LaneSpan& run, uint64_t comb, Visit visit) const {
    for (uint32_t length = run.stride; length < 64; length *= 2) comb |= comb << length;
    auto first = static_cast<uint32_t>(run.offset % 64);
    warpgrind::for_each_word(run.extent(site->width), [&](uint64_t word, uint64_t bits) {
      visit(word, bits & comb << first);
      first = run.stride - 1 - (63 - first) % run.stride;
    });
  }
};

// Writes what these lanes of a plain store hold to their offsets from `to`.
void copy_stored_values(const WarpAccess& access, const LaneSpan& run, std::byte* to);

}  // namespace warpgrind
