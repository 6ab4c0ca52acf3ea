// An instruction's opcode and modifiers, such as `ld.global.v2.u32`. This is the only place that takes them apart.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/module.h"

namespace warpgrind::ptx {

// PTX ISA, "Memory Consistency Model: Scope".
enum class Scope : uint8_t { block, cluster, device, system };

// Each takes one modifier without its dot. `shared::cluster` is no space of its own, nor the block's.
std::optional<Space> space_named(std::string_view modifier);
std::optional<Scope> scope_named(std::string_view modifier);
std::optional<uint32_t> vector_size_named(std::string_view modifier);

// Refers to the text that it was made from.
class Spelling {
 public:
  explicit Spelling(std::string_view text);

  std::string_view opcode() const { return opcode_; }
  bool is_any_of(std::initializer_list<std::string_view> opcodes) const;
  // In their order, without the dots.
  const std::vector<std::string_view>& modifiers() const { return modifiers_; }
  // A qualifier is part of its modifier, so `shared::cluster` is not `shared`.
  bool has(std::string_view modifier) const;

  const std::vector<Type>& types() const { return types_; }
  bool has_floating_type() const;
  bool is_in(Space space) const;
  // It names a space with a qualifier such as `::cluster`, so its address must not be taken for a generic one.
  bool has_unknown_space() const;
  std::optional<Scope> scope() const;
  uint32_t vector_size() const;

 private:
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  std::vector<Type> types_;
};

}  // namespace warpgrind::ptx
