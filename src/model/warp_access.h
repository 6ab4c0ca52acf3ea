#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "model/lanes.h"
#include "model/place.h"

namespace warpgrind {

enum class Scope : uint8_t { block, device, system };

// One instruction that touches memory.
struct AccessSite {
  enum class Action : uint8_t { read, write, update };

  const Site* site = nullptr;
  uint32_t id = 0;  // Dense within a kernel.
  Action action = Action::read;
  uint8_t width = 4;         // Bytes per lane: a power of two up to 16.
  uint8_t value_width = 4;   // Of each value of a vector access; else equal to `width`.
  bool atomic = false;       // Also relaxed, acquire and release loads and stores.
  bool is_volatile = false;  // Relaxed in global memory, plain in shared memory.
  bool acquires = false;
  bool releases = false;
  bool counts = false;    // An atomic add, increment or decrement.
  bool observes = false;  // An atomic or volatile access whose result is used.
  Scope scope = Scope::system;
  uint32_t element_size = 0;  // What the index in the source is multiplied by, or 0 where the code does not show it.

  bool writes() const { return action != Action::read; }
};

// Neighbouring lanes that touch neighbouring elements, or all the same one.
struct Run {
  LaneMask lanes = 0;
  uint64_t offset = 0;
  uint32_t size = 0;  // Of all the bytes touched.
};

// One execution of an access by lanes of a warp, all aligned and inside the same object.
struct WarpAccess {
  static constexpr uint32_t half_size = warp_size / 2;

  // Halves are told apart because the rows of a two-dimensional block are often 16 threads wide.
  enum class Shape : uint8_t { scattered, consecutive, same };

  const AccessSite* site = nullptr;
  uint32_t warp = 0;
  LaneMask lanes = 0;
  std::array<Shape, 2> shapes{};  // Of each half. `consecutive` implies that its lanes have no gap.
  uint64_t window = 0;            // A lane's offset in the object is this plus its entry in `offsets`.
  // For a plain write, the registers stored: 32 lanes of 8 bytes each for 8-byte values, else of 4.
  std::array<const std::byte*, 4> values{};
  alignas(64) std::array<uint32_t, warp_size> offsets;

  uint64_t offset_of(uint32_t lane) const { return window + offsets[lane]; }
  LaneMask lanes_of_half(uint32_t half) const { return lanes & (0xFFFFU << (half * half_size)); }

  // Visits the lanes in ascending order, in as few runs as the shapes allow.
  template <class Visit>
  void for_each_run(Visit visit) const {
    const uint32_t width = site->width;
    if (shapes[0] == shapes[1] && shapes[0] != Shape::scattered && has_lane(lanes, half_size - 1) &&
        has_lane(lanes, half_size)) {
      const bool same = shapes[0] == Shape::same;
      if (offsets[half_size] == offsets[half_size - 1] + (same ? 0 : width)) {
        visit(Run{lanes, offset_of(first_lane(lanes)), same ? width : width * lane_count(lanes)});
        return;
      }
    }
    for (uint32_t half = 0; half < 2; ++half) {
      const LaneMask part = lanes_of_half(half);
      if (part == 0) continue;
      if (shapes[half] == Shape::scattered) {
        for (LaneMask left = part; left != 0;) {
          const uint32_t first = first_lane(left);
          uint32_t end = first + 1;
          while (end < warp_size && has_lane(left, end) && offsets[end] == uint64_t{offsets[end - 1]} + width) ++end;
          visit(Run{left & lowest_lanes(end), offset_of(first), (end - first) * width});
          left &= ~lowest_lanes(end);
        }
      } else {
        visit(Run{part, offset_of(first_lane(part)), shapes[half] == Shape::same ? width : width * lane_count(part)});
      }
    }
  }
};

}  // namespace warpgrind
