#include "support/element_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/small_float.h"

namespace warpgrind {

std::string value_text(ElementType type, uint64_t bits) {
  using enum ElementType::Class;
  const uint32_t spare = 64 - (8 * std::clamp(type.size, 1U, 8U));
  bits = bits << spare >> spare;
  if (type.member_size != 0) {
    std::string members;
    for (uint32_t at = 0; at < std::min(type.size, 8U); at += type.member_size)
      members += (at == 0 ? "{" : ", ") + value_text({type.member_sort, type.member_size}, bits >> (8 * at));
    return members + '}';
  }
  if (type.is_floating() && type.is_nan(bits)) return "nan";
  switch (type.sort) {
    case signed_integer: return fmt::format("{}", static_cast<int64_t>(bits << spare) >> spare);
    case unsigned_integer: return fmt::format("{}", bits);
    case boolean: return bits != 0 ? "true" : "false";
    case brain_float: return fmt::format("{:.4}", BFloat{static_cast<uint16_t>(bits)}.value());
    case floating:
      if (type.size == 2) return fmt::format("{:.5}", Half{static_cast<uint16_t>(bits)}.value());
      return type.size == 4 ? fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)))
                            : fmt::format("{}", std::bit_cast<double>(bits));
    default: return fmt::format("{:#x}", bits);
  }
}

}  // namespace warpgrind
