#include "ptx/scopes.h"

#include <charconv>

namespace warpgrind::ptx {

void Scopes::close() {
  while (bindings_.size() > starts_.back()) {
    *bindings_.back().entry = bindings_.back().hidden;
    bindings_.pop_back();
  }
  starts_.pop_back();
}

void Scopes::bind(Table& table, std::string_view name, Meaning meaning, uint32_t count) {
  uint32_t& entry = table[name];
  // Declaring a name again in one scope replaces it, so that a chain of hidden bindings is no longer than the nesting.
  if (entry > starts_.back()) {
    bindings_[entry - 1].meaning = meaning;
    bindings_[entry - 1].count = count;
    return;
  }
  bindings_.push_back({meaning, count, entry, &entry});
  entry = static_cast<uint32_t>(bindings_.size());
}

uint32_t Scopes::find_range(std::string_view prefix, uint32_t number) const {
  const auto found = ranges_.find(prefix);
  uint32_t entry = found == ranges_.end() ? 0 : found->second;
  while (entry != 0 && number >= bindings_[entry - 1].count) entry = bindings_[entry - 1].hidden;
  return entry;
}

std::optional<Scopes::Meaning> Scopes::find(std::string_view name) const {
  const auto named = names_.find(name);
  const uint32_t plain = named == names_.end() ? 0 : named->second;

  size_t digits = name.size();
  while (digits > 0 && name[digits - 1] >= '0' && name[digits - 1] <= '9') --digits;
  uint32_t number = 0;
  const bool numbered = std::from_chars(name.begin() + digits, name.end(), number).ec == std::errc();
  const uint32_t ranged = numbered ? find_range(name.substr(0, digits), number) : 0;

  if (ranged > plain) {
    Meaning meaning = bindings_[ranged - 1].meaning;
    meaning.index += number * meaning.vector_length;
    return meaning;
  }
  if (plain == 0) return std::nullopt;
  return bindings_[plain - 1].meaning;
}

}  // namespace warpgrind::ptx
