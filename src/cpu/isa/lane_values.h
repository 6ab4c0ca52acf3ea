// The C++ type that stands for each PTX type in a form's function, and how it lies in a lane (see cpu/base/op.h).
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

#include "ptx/module.h"
#include "support/small_float.h"

namespace warpgrind::cpu::isa {

using enum ptx::Type;

// The carry flag, as a last input or result.
enum class Carry : uint8_t {};

// In the order of `ptx::Type`.
using ValueTypes =
    std::tuple<bool, uint8_t, uint16_t, uint32_t, uint64_t, void, uint8_t, uint16_t, uint32_t, uint64_t, int8_t,
               int16_t, int32_t, int64_t, Half, Packed<Half>, BFloat, Packed<BFloat>, uint32_t, float, double>;
template <ptx::Type Type>
using ValueOf = std::tuple_element_t<static_cast<size_t>(Type), ValueTypes>;

template <class Value, ptx::Type First, ptx::Type... Others>
constexpr ptx::Type first_type_with() {
  if constexpr (std::is_same_v<Value, ValueOf<First>>) {
    return First;
  } else {
    return first_type_with<Value, Others...>();
  }
}

// The type of an operand, by preference one that the instruction names: `uint32_t` is `.b32` in `and.b32`.
template <class Value, ptx::Type... Named>
constexpr ptx::Type operand_type() {
  if constexpr (std::is_same_v<Value, Carry>) {
    return pred;
  } else {
    return first_type_with<Value, Named..., pred, u8, u16, u32, u64, s8, s16, s32, s64, f16, f16x2, bf16, bf16x2, f32,
                           f64>();
  }
}

template <class Value>
using LaneOf = std::conditional_t<std::is_class_v<Value> || sizeof(Value) < 4, uint32_t, Value>;

template <class Value>
Value from_lane(LaneOf<Value> lane) {
  if constexpr (!std::is_class_v<Value>) {
    return static_cast<Value>(lane);
  } else if constexpr (sizeof(Value) == 2) {
    return {static_cast<uint16_t>(lane)};
  } else {
    return std::bit_cast<Value>(lane);
  }
}

template <class Value>
LaneOf<Value> to_lane(Value value) {
  if constexpr (!std::is_class_v<Value>) {
    return static_cast<LaneOf<Value>>(value);
  } else if constexpr (sizeof(Value) == 2) {
    return value.bits;
  } else {
    return std::bit_cast<uint32_t>(value);
  }
}

template <class T>
inline constexpr uint32_t width = 8 * sizeof(T);

template <class T>
using Unsigned = std::make_unsigned_t<T>;

// Unsigned and at least as wide as `int`, so that its arithmetic wraps where C++'s would be undefined.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// Twice as wide, with the same signedness.
template <class T>
using Wide = std::tuple_element_t<std::countr_zero(sizeof(T)) + (std::is_signed_v<T> ? 4 : 0),
                                  std::tuple<uint16_t, uint32_t, uint64_t, UInt128, int16_t, int32_t, int64_t, Int128>>;

template <class T>
T saturate(Int128 value) {
  if (value < std::numeric_limits<T>::min()) return std::numeric_limits<T>::min();
  return value > std::numeric_limits<T>::max() ? std::numeric_limits<T>::max() : static_cast<T>(value);
}

template <class T>
T high_product(T a, T b) {
  return static_cast<T>(static_cast<Wide<T>>(a) * static_cast<Wide<T>>(b) >> width<T>);
}

}  // namespace warpgrind::cpu::isa
