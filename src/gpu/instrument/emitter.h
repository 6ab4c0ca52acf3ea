// Writes the body of one function as PTX text: its own instructions, and ours between them.
#pragma once

#include <fmt/core.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "gpu/instrument/instrument.h"
#include "gpu/instrument/private_objects.h"
#include "model/sites.h"

namespace warpgrind::gpu {

// Without linkage and semicolon.
std::string declaration_of(const ptx::Variable& variable, std::string_view name);
std::string name_of_own_variable(uint32_t index);

class Emitter {
 public:
  // Registers that stand in for the function's own, by index.
  using Substitutes = std::map<uint32_t, std::string>;

  // `caller` is the function's one call site, or null.
  Emitter(const Surroundings& surroundings, PrivateObjects& objects, const ptx::Function& function,
          const Provenances& provenances, const Site* caller);

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    body_ += fmt::format(pattern, std::forward<Arguments>(arguments)...) + "\n";
  }
  void append(std::string_view text) { body_ += text; }
  std::string temporary(ptx::Type type = ptx::Type::b64);
  std::string new_label() { return fmt::format("$W{}", labels_++); }

  // May first emit a move of an address into a register.
  std::string text_of(const ptx::Operand& operand, const Substitutes& substitutes = {});
  std::string name_of_register(uint32_t index);
  // The constant of an address, where the locals lie now.
  int64_t offset_in(const ptx::Operand& address) const;
  std::string guard_of(const ptx::Instruction& instruction);
  void skip_unless_guard_holds(const ptx::Instruction& instruction, std::string_view label);
  // `guard` replaces the instruction's own, and `result` its first operand.
  void copy(const ptx::Instruction& instruction, std::string_view guard, const Substitutes& substitutes = {},
            std::string_view result = {});
  void copy(const ptx::Instruction& instruction) { copy(instruction, guard_of(instruction)); }

  const Site* site_of(const ptx::Instruction& instruction) { return sites_.at(instruction.location); }
  // Gives its number.
  uint64_t add_probe(const ptx::Instruction& instruction, Probe probe);
  // The declarations of registers, and then all that was emitted.
  std::string finish() const { return declarations_ + body_; }

  const Surroundings& surroundings;
  PrivateObjects& objects;
  const ptx::Function& function;
  const Provenances& provenances;
  const LocalPlaces locals;

 private:
  std::string text_of_symbol(const ptx::Operand& operand);
  std::string text_of_special(const std::string& name);
  std::string joined(std::span<const ptx::Operand> operands, std::string_view separator,
                     const Substitutes& substitutes);
  Sites sites_;
  std::vector<bool> is_declared_;
  std::string declarations_;
  std::string body_;
  uint32_t temporaries_ = 0;
  uint32_t labels_ = 0;
};

}  // namespace warpgrind::gpu
