// What Clang's AST says about the names in the user's files. It is gathered beside the compile, and explains nvcc's
// errors if there are any.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

struct Symbol {
  enum class Role : uint8_t {
    kernel,
    device_function,  // `__host__ __device__` too.
    host_function,
    local_variable,
    // Only nvcc's assembler refuses these, and an ordinary build for checking stops before it.
    undefined_device_call,
    maskless_vote,
    oversized_shared_array,
    oversized_constant_array,
  };

  Role role = Role::host_function;
  std::string name;
  Frame place;  // With the function that it lies in.
  // Of a local variable: where its block ends. Of a function: where its body ends, or zero without one.
  uint32_t end_line = 0;
  uint32_t end_column = 0;

  bool is_function() const { return role <= Role::host_function; }
  bool needs_assembler() const { return role >= Role::undefined_device_call; }
  bool operator==(const Symbol&) const = default;
};

using Outline = std::vector<Symbol>;

// Passed between two programs of one build, and never stored.
std::string encode_outline(const Outline& outline);
Outline decode_outline(std::string_view bytes);

}  // namespace warpgrind::source
