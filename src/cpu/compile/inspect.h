// Looks at the compiler's work between its steps, as far as `Options` asks. CONTRIBUTING.md says how to turn this on.
#pragma once

#include <span>
#include <string_view>

#include "cpu/base/options.h"
#include "cpu/ir/ir.h"

namespace warpgrind::cpu {

struct Inspector {
  const Options& options;
  std::string_view function_name;

  // Fails a check where the pass has left the function flawed.
  void after(std::string_view pass, const ir::Function& function, std::span<const ir::Instruction> hoisted = {}) const;
  void after_emitting(const Routine& routine) const;
};

}  // namespace warpgrind::cpu
