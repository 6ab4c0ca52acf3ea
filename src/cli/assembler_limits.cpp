#include "cli/assembler_limits.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr uint64_t static_shared_limit = 48 << 10;
constexpr uint64_t constant_limit = 64 << 10;

uint64_t number_after(std::string_view line, std::string_view mark) {
  uint64_t number = 0;
  const size_t at = line.find(mark);
  if (at != std::string_view::npos) std::from_chars(line.data() + at + mark.size(), line.data() + line.size(), number);
  return number;
}

// nvcc declares an array as bytes, as in `.shared .align 4 .b8 tile[1024];`. A scalar is no larger than its alignment.
uint64_t most_room_for(std::string_view declaration) {
  return number_after(declaration, "[") + number_after(declaration, ".align ");
}

}  // namespace

bool may_exceed_assembler_limits(std::string_view object) {
  uint64_t constant = 0;
  uint64_t outside_kernels = 0;  // Any kernel may reach these.
  uint64_t in_this_kernel = 0;
  uint64_t in_largest_kernel = 0;
  bool is_in_kernel = false;
  for (const std::string_view line : split(object, '\n')) {
    if (contains(line, ".entry ") || line == "}") {
      // The brace of an inner scope may end a kernel early, which only makes the estimate larger.
      is_in_kernel = line != "}";
      in_this_kernel = 0;
    } else if (contains(line, ".shared .align ")) {
      (is_in_kernel ? in_this_kernel : outside_kernels) += most_room_for(line);
      in_largest_kernel = std::max(in_largest_kernel, in_this_kernel);
    } else if (contains(line, ".const .align ")) {
      constant += most_room_for(line);
    }
  }
  return outside_kernels + in_largest_kernel > static_shared_limit || constant > constant_limit;
}

}  // namespace warpgrind
