#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "ptx/spelling.h"

namespace warpgrind::cpu {

// Thrown while an instruction is lowered. With an empty text, the instruction is named by its spelling.
struct NotModelledError : std::runtime_error {
  explicit NotModelledError(const std::string& what = "") : std::runtime_error(what) {}
};

// The parts of an instruction's spelling, in any order. A rule takes those that it understands; an instruction with
// any left over is not modelled.
class Modifiers {
 public:
  explicit Modifiers(const ptx::Spelling& spelling) : opcode_(spelling.opcode()), left_(spelling.modifiers()) {}

  std::string_view opcode() const { return opcode_; }
  bool take(std::string_view name);
  // The position in `names` of the one taken.
  std::optional<size_t> take_any(std::initializer_list<std::string_view> names);
  // Throws where there is none.
  size_t take_one(std::initializer_list<std::string_view> names);
  ptx::Type take_type();
  ptx::Space take_space();
  std::optional<ptx::Scope> take_scope();
  uint32_t take_vector_size();
  void drop_cache_hints();
  bool all_taken() const { return left_.empty(); }

  // Takes the first modifier to which `meaning_of` gives a meaning.
  template <class Meaning>
  std::optional<Meaning> take_first(std::optional<Meaning> (*meaning_of)(std::string_view)) {
    for (const std::string_view name : left_) {
      if (const auto meaning = meaning_of(name); meaning && take(name)) return meaning;
    }
    return std::nullopt;
  }

 private:
  std::string_view opcode_;
  std::vector<std::string_view> left_;
};

}  // namespace warpgrind::cpu
