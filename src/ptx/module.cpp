#include "ptx/module.h"

#include <algorithm>

namespace warpgrind::ptx {
namespace {

struct TypeFacts {
  std::string_view name;
  uint32_t size;
};

// In the order of `Type`.
constexpr auto types = std::to_array<TypeFacts>({
    {"pred", 1}, {"b8", 1},    {"b16", 2},  {"b32", 4},    {"b64", 8},  {"b128", 16}, {"u8", 1},
    {"u16", 2},  {"u32", 4},   {"u64", 8},  {"s8", 1},     {"s16", 2},  {"s32", 4},   {"s64", 8},
    {"f16", 2},  {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4}, {"tf32", 4}, {"f32", 4},   {"f64", 8},
});
static_assert(types.size() == static_cast<size_t>(Type::f64) + 1);

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(types, name, &TypeFacts::name);
  if (found == types.end()) return std::nullopt;
  return static_cast<Type>(found - types.begin());
}

std::string_view name_of(Type type) { return types[static_cast<size_t>(type)].name; }

uint32_t size_of(Type type) { return types[static_cast<size_t>(type)].size; }

ElementType element_type_of(Type type) {
  using enum ElementType::Class;
  switch (type) {
    case Type::pred: return {boolean, 1};
    case Type::f16:
    case Type::f16x2: return {floating, 2};
    case Type::bf16:
    case Type::bf16x2: return {brain_float, 2};
    case Type::f32:
    case Type::f64: return {floating, size_of(type)};
    default: return {signed_integer, size_of(type)};
  }
}

bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }

}  // namespace warpgrind::ptx
