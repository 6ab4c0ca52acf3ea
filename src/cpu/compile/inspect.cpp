#include "cpu/compile/inspect.h"

#include <fmt/format.h>

#include <cstdio>

#include "cpu/ir/print.h"
#include "cpu/ir/verify.h"

namespace warpgrind::cpu {
namespace {

// `r2` is a register of the warp's frame, and `c2` one of the block's pool of constants.
std::string text_of(const Op& op) {
  const OpDetails& details = *op.details;
  std::string text = details.name;
  for (size_t i = 0; i < details.slots.size(); ++i) {
    const Slot slot = details.slots[i];
    const char* separator = i == 0 ? " " : i == details.result_count ? " <- " : ", ";
    text += fmt::format("{}{}{}", separator, slot < 0 ? 'c' : 'r', std::abs(slot) / register_bytes);
  }
  if (op.immediate != 0) text += fmt::format(" #{:#x}", op.immediate);
  if (details.site != nullptr && details.site->line != 0) text += fmt::format("  ; line {}", details.site->line);
  return text;
}

}  // namespace

void Inspector::after(std::string_view pass, const ir::Function& function,
                      std::span<const ir::Instruction> hoisted) const {
  if (options.prints_ir) fmt::print(stderr, "; {} after {}\n{}\n", function_name, pass, ir::to_text(function));
  if (const std::string flaw = options.verifies_ir ? ir::find_flaw(function, hoisted) : ""; !flaw.empty())
    fail_check(fmt::format("in `{}` after {}, {}", function_name, pass, flaw), __FILE__, __LINE__);
}

void Inspector::after_emitting(const Routine& routine) const {
  if (!options.prints_ops) return;
  fmt::print(stderr, "; the ops of {}\n", function_name);
  for (const Op& op : routine.warp_prologue.ops) fmt::print(stderr, "once: {}\n", text_of(op));
  for (size_t i = 0; i < routine.ops.size(); ++i) fmt::print(stderr, "{:4}: {}\n", i, text_of(routine.ops[i]));
}

}  // namespace warpgrind::cpu
