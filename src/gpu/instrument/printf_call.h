// What the code around a call of `printf` shows of its arguments.
#pragma once

#include <optional>
#include <vector>

#include "gpu/instrument/emitter.h"

namespace warpgrind::gpu {

struct PrintfCall {
  std::optional<std::vector<PrintfArgument>> arguments;
  uint32_t bytes = 0;             // Of the argument buffer.
  std::vector<uint32_t> strings;  // Offsets there of what may be printed with `%s`.
  bool has_literal_format = false;
};

// `format` and `buffer` are what the call at `position` passes.
PrintfCall describe_printf(const Emitter& out, uint32_t position, const ptx::Operand& format,
                           const ptx::Operand& buffer);
// The compiler's own variable for a string in quotes.
inline bool is_literal(std::string_view variable_name) { return variable_name.starts_with("$str"); }

}  // namespace warpgrind::gpu
