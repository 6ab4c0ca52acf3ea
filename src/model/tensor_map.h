// What a `CUtensorMap` says. NVIDIA's layout is opaque, so the CPU machine has this one of its own.
#pragma once

#include <array>
#include <cstdint>

#include "memory/allocation.h"

namespace warpgrind {

struct TensorMap {
  static constexpr uint32_t bytes = 128;
  static constexpr uint32_t alignment = 64;
  static constexpr uint32_t most_dimensions = 5;

  // Numbered as `tensormap.replace` takes them.
  enum class Element : uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz };

  Address address = 0;
  uint32_t spare = 0;       // Libraries clear a bit here, to work around a fault of some drivers.
  uint32_t encoded_at = 0;  // As `place_of_tensor_map` takes it.
  std::array<uint64_t, most_dimensions - 1> strides{};  // In bytes, from the second dimension on.
  std::array<uint32_t, most_dimensions> last_indices{};
  std::array<uint16_t, most_dimensions> box{};
  std::array<uint8_t, most_dimensions> steps{};
  uint8_t last_dimension = 0;
  Element element = Element::u8;
  uint8_t interleave = 0;
  uint8_t swizzle = 0;  // Over `16 << swizzle` bytes.
  uint8_t fills_with_nan = 0;
  // Only for `im2col`, where `box[0]` counts the channels.
  uint16_t pixels = 0;
  std::array<int16_t, 3> lower_corner{};
  std::array<int16_t, 3> upper_corner{};

  uint32_t rank() const { return last_dimension + 1U; }
  int64_t extent(uint32_t dimension) const { return int64_t{last_indices[dimension]} + 1; }
  uint32_t element_size() const;
  // From the first element to the end of the last.
  uint64_t reach() const;
  // Whether the rules of `cuTensorMapEncode*` that a copy depends on hold.
  bool is_sound() const;
};
static_assert(sizeof(TensorMap) <= TensorMap::bytes);

// Both are safe to use from any thread. Equal stacks share a number, and 0 stands for none.
uint32_t note_place_of_tensor_map(const HostStack& stack);
HostStack place_of_tensor_map(uint32_t number);

}  // namespace warpgrind
