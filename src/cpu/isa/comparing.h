#pragma once

#include "cpu/isa/float_values.h"
#include "cpu/isa/modifiers.h"

namespace warpgrind::cpu::isa {

// Whether the comparison that the modifiers name holds.
template <class T>
bool holds(const Modifiers& modifiers, T a, T b) {
  const auto x = input(modifiers, a);
  const auto y = input(modifiers, b);
  Outcome outcome = unordered;
  if (x < y) outcome = less;
  if (x == y) outcome = equal;
  if (x > y) outcome = greater;
  return (modifiers.outcomes & outcome) != 0;
}

// `.and`, `.or` or `.xor`.
inline bool combined(const Modifiers& modifiers, bool value, bool other) {
  if (modifiers.combine == Combine::conjunction) return value && other;
  return modifiers.combine == Combine::disjunction ? value || other : value != other;
}

// What `set` writes: 1.0 or all ones, or else zero.
template <class T>
T truth_value(bool value) {
  if constexpr (std::is_integral_v<T>) {
    return value ? static_cast<T>(-1) : 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return value ? 1 : 0;
  } else {
    return T::rounded(value ? 1 : 0);
  }
}

}  // namespace warpgrind::cpu::isa
