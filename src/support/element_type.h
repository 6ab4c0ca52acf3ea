// As much of a C++ type as it takes to count elements and to print one.
#pragma once

#include <cstdint>
#include <string>

namespace warpgrind {

struct ElementType {
  // `floating` with a size of 2 is `__half`.
  enum class Class : uint8_t { other, signed_integer, unsigned_integer, boolean, floating, brain_float, pointer };

  Class sort = Class::other;
  uint32_t size = 0;  // 0 where nothing is known.
  // Of a structure whose members all have one type, as `float3` does.
  Class member_sort = Class::other;
  uint8_t member_size = 0;

  // The type of a value of `width` bytes within an element, or `otherwise` where this does not tell.
  ElementType part(uint32_t width, ElementType otherwise) const {
    if (width == size && (sort != Class::other || member_size != 0)) return *this;
    if (member_size == 0 || width % member_size != 0) return otherwise;
    return width == member_size ? ElementType{member_sort, width}
                                : ElementType{Class::other, width, member_sort, member_size};
  }

  bool is_floating() const { return sort == Class::floating || sort == Class::brain_float; }
  // For a floating type: the bits that are all set in a NaN or an infinity, and in nothing else.
  uint64_t exponent_mask() const {
    if (size == 2) return sort == Class::floating ? 0x7C00 : 0x7F80;
    return size == 4 ? 0x7F80'0000 : 0x7FF0'0000'0000'0000;
  }
  bool is_finite(uint64_t bits) const { return (bits & exponent_mask()) != exponent_mask(); }
  bool is_nan(uint64_t bits) const {
    return !is_finite(bits) && (bits & (exponent_mask() - 1) & ~exponent_mask()) != 0;
  }

  auto operator<=>(const ElementType&) const = default;
};

// Takes the value from the low bytes of `bits`. A floating value gets the fewest digits that tell it from all others.
std::string value_text(ElementType type, uint64_t bits);

}  // namespace warpgrind
