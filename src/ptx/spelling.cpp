#include "ptx/spelling.h"

#include <algorithm>

#include "support/text.h"

namespace warpgrind::ptx {

std::string_view Instruction::opcode() const { return std::string_view(spelling).substr(0, spelling.find('.')); }

std::optional<Space> space_named(std::string_view modifier) {
  if (modifier == "global") return Space::global;
  if (modifier == "shared" || modifier == "shared::cta") return Space::shared;
  if (modifier == "local") return Space::local;
  if (modifier == "const") return Space::constant;
  if (modifier == "param" || modifier == "param::entry" || modifier == "param::func") return Space::param;
  return std::nullopt;
}

std::optional<Scope> scope_named(std::string_view modifier) {
  if (modifier == "cta") return Scope::block;
  if (modifier == "cluster") return Scope::cluster;
  if (modifier == "gpu" || modifier == "gl") return Scope::device;
  if (modifier == "sys") return Scope::system;
  return std::nullopt;
}

std::optional<uint32_t> vector_size_named(std::string_view modifier) {
  if (modifier == "v2" || modifier == "v4" || modifier == "v8") return modifier[1] - '0';
  return std::nullopt;
}

Spelling::Spelling(std::string_view text) : modifiers_(split(text, '.')) {
  opcode_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = type_named(modifier)) types_.push_back(*type);
  }
}

bool Spelling::is_any_of(std::initializer_list<std::string_view> opcodes) const {
  return std::ranges::count(opcodes, opcode_) != 0;
}

bool Spelling::has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) != 0; }

bool Spelling::has_floating_type() const {
  return std::ranges::any_of(types_, [](Type type) { return type >= Type::f16; });
}

bool Spelling::is_in(Space space) const { return std::ranges::count(modifiers_, space, space_named) != 0; }

bool Spelling::has_unknown_space() const {
  return std::ranges::any_of(modifiers_, [](std::string_view modifier) {
    return !space_named(modifier) && space_named(modifier.substr(0, modifier.find(':')));
  });
}

std::optional<Scope> Spelling::scope() const {
  const auto found = std::ranges::find_if(modifiers_, &std::optional<Scope>::has_value, scope_named);
  return found != modifiers_.end() ? scope_named(*found) : std::nullopt;
}

uint32_t Spelling::vector_size() const {
  const auto found = std::ranges::find_if(modifiers_, &std::optional<uint32_t>::has_value, vector_size_named);
  return found != modifiers_.end() ? *vector_size_named(*found) : 1;
}

}  // namespace warpgrind::ptx
