#include "cpu/lower/modifiers.h"

#include <algorithm>

namespace warpgrind::cpu {

Modifiers::Modifiers(std::string_view spelling) : opcode_(spelling.substr(0, spelling.find('.'))) {
  for (size_t dot = opcode_.size(); dot < spelling.size(); dot += left_.back().size() + 1) {
    left_.push_back(spelling.substr(dot + 1, spelling.find('.', dot + 1) - dot - 1));
  }
}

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
  for (const std::string_view name : left_) {
    if (const auto type = ptx::type_named(name); type && take(name)) return *type;
  }
  throw NotModelledError();
}

ptx::Space Modifiers::take_space() {
  if (take("global")) return ptx::Space::global;
  if (take_any({"shared", "shared::cta"})) return ptx::Space::shared;
  if (take("local")) return ptx::Space::local;
  if (take("const")) return ptx::Space::constant;
  if (take_any({"param", "param::entry", "param::func"})) return ptx::Space::param;
  return ptx::Space::generic;
}

std::optional<Scope> Modifiers::take_scope() {
  if (take("cta")) return Scope::block;
  if (take_any({"gpu", "gl"})) return Scope::device;
  if (take("sys")) return Scope::system;
  return std::nullopt;
}

uint32_t Modifiers::take_vector_size() { return take("v4") ? 4 : take("v2") ? 2 : 1; }

void Modifiers::drop_cache_hints() {
  take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  take("nc");
  std::erase_if(left_, [](std::string_view name) { return name.starts_with("L1::") || name.starts_with("L2::"); });
}

}  // namespace warpgrind::cpu
