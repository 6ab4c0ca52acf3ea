#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "model/warp_access.h"
#include "ptx/module.h"

namespace warpgrind::cpu {

// Thrown while an instruction is lowered. With an empty text, the instruction is named by its spelling.
struct NotModelledError : std::runtime_error {
  explicit NotModelledError(const std::string& what = "") : std::runtime_error(what) {}
};

// The parts of an instruction's spelling, in any order. A rule takes those that it understands; an instruction with
// any left over is not modelled.
class Modifiers {
 public:
  explicit Modifiers(std::string_view spelling);

  std::string_view opcode() const { return opcode_; }
  bool take(std::string_view name);
  // The position in `names` of the one taken.
  std::optional<size_t> take_any(std::initializer_list<std::string_view> names);
  // Throws where there is none.
  size_t take_one(std::initializer_list<std::string_view> names);
  ptx::Type take_type();
  ptx::Space take_space();
  std::optional<Scope> take_scope();
  uint32_t take_vector_size();
  void drop_cache_hints();
  bool all_taken() const { return left_.empty(); }

 private:
  std::string_view opcode_;
  std::vector<std::string_view> left_;
};

}  // namespace warpgrind::cpu
