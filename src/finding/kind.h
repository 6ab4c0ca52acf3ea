#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace warpgrind {

enum class Severity : uint8_t { error, warning };

// The public names of these kinds appear in stored reports and suppressions: add freely, never rename.
enum class Kind : uint8_t {
  out_of_bounds,
  misaligned_access,
  copy_out_of_bounds,
  copy_direction,
  invalid_pointer,
  host_pointer_on_device,
  device_pointer_on_host,
  use_after_free,
  invalid_free,
  host_memory_error,
  uninitialized_value,
  unwritten_result,
  leak,
  data_race,
  same_value_race,
  barrier_divergence,
  warp_mask,
  stream_race,
  deadlock,
  invalid_launch,
  api_error,
  printf_format,
  lost_output,
  stack_overflow,
  device_assert,
  division_by_zero,
  compile_error,
  suspicious_size,
  shared_overlap,
  invalid_number,
  unsupported,
  timeout,
};

std::span<const Kind> all_kinds();
std::string_view name_of(Kind kind);
std::optional<Kind> kind_named(std::string_view name);
Severity usual_severity(Kind kind);

}  // namespace warpgrind
