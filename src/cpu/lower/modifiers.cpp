#include "cpu/lower/modifiers.h"

#include <algorithm>

namespace warpgrind::cpu {

bool Modifiers::take(std::string_view name) {
  const auto found = std::ranges::find(left_, name);
  if (found == left_.end()) return false;
  left_.erase(found);
  return true;
}

std::optional<size_t> Modifiers::take_any(std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find_if(names, [&](std::string_view name) { return take(name); });
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

size_t Modifiers::take_one(std::initializer_list<std::string_view> names) {
  if (const auto position = take_any(names)) return *position;
  throw NotModelledError();
}

ptx::Type Modifiers::take_type() {
  if (const auto type = take_first(ptx::type_named)) return *type;
  throw NotModelledError();
}

// The block's own shared addresses are among those of its cluster.
ptx::Space Modifiers::take_space() {
  const auto meaning_of = [](std::string_view name) {
    return ptx::space_named(name == "shared::cluster" ? "shared" : name);
  };
  return take_first(+meaning_of).value_or(ptx::Space::generic);
}

std::optional<ptx::Scope> Modifiers::take_scope() { return take_first(ptx::scope_named); }

uint32_t Modifiers::take_vector_size() { return take_first(ptx::vector_size_named).value_or(1); }

void Modifiers::drop_cache_hints() {
  take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  take("nc");
  std::erase_if(left_, [](std::string_view name) { return name.starts_with("L1::") || name.starts_with("L2::"); });
}

}  // namespace warpgrind::cpu
