#include "finding/kind.h"

#include <array>

namespace warpgrind {
namespace {

struct KindFacts {
  Kind kind;
  std::string_view name;
  Severity severity = Severity::error;
};

constexpr std::array facts = {
    KindFacts{Kind::out_of_bounds, "out-of-bounds"},
    KindFacts{Kind::misaligned_access, "misaligned-access"},
    KindFacts{Kind::copy_out_of_bounds, "copy-out-of-bounds"},
    KindFacts{Kind::copy_direction, "copy-direction"},
    KindFacts{Kind::invalid_pointer, "invalid-pointer"},
    KindFacts{Kind::host_pointer_on_device, "host-pointer-on-device"},
    KindFacts{Kind::device_pointer_on_host, "device-pointer-on-host"},
    KindFacts{Kind::use_after_free, "use-after-free"},
    KindFacts{Kind::invalid_free, "invalid-free"},
    KindFacts{Kind::host_memory_error, "host-memory-error"},
    KindFacts{Kind::uninitialized_value, "uninitialized-value"},
    KindFacts{Kind::unwritten_result, "unwritten-result", Severity::warning},
    KindFacts{Kind::leak, "leak", Severity::warning},
    KindFacts{Kind::data_race, "data-race"},
    KindFacts{Kind::same_value_race, "same-value-race", Severity::warning},
    KindFacts{Kind::barrier_divergence, "barrier-divergence"},
    KindFacts{Kind::warp_mask, "warp-mask"},
    KindFacts{Kind::stream_race, "stream-race"},
    KindFacts{Kind::deadlock, "deadlock"},
    KindFacts{Kind::invalid_launch, "invalid-launch"},
    KindFacts{Kind::api_error, "api-error"},
    KindFacts{Kind::printf_format, "printf-format"},
    KindFacts{Kind::lost_output, "lost-output", Severity::warning},
    KindFacts{Kind::stack_overflow, "stack-overflow"},
    KindFacts{Kind::device_assert, "device-assert"},
    KindFacts{Kind::division_by_zero, "division-by-zero"},
    KindFacts{Kind::compile_error, "compile-error"},
    KindFacts{Kind::suspicious_size, "suspicious-size", Severity::warning},
    KindFacts{Kind::shared_overlap, "shared-overlap", Severity::warning},
    KindFacts{Kind::invalid_number, "invalid-number"},
    KindFacts{Kind::unsupported, "unsupported"},
    KindFacts{Kind::timeout, "timeout"},
};

constexpr auto kinds = [] {
  std::array<Kind, facts.size()> list{};
  for (size_t i = 0; i < facts.size(); ++i) {
    // Fails to compile, since a constant expression cannot throw.
    if (static_cast<size_t>(facts[i].kind) != i) throw "the table must follow the order of the enum";
    list[i] = facts[i].kind;
  }
  return list;
}();

}  // namespace

std::span<const Kind> all_kinds() { return kinds; }

std::string_view name_of(Kind kind) { return facts[static_cast<size_t>(kind)].name; }

std::optional<Kind> kind_named(std::string_view name) {
  for (const KindFacts& row : facts) {
    if (row.name == name) return row.kind;
  }
  return std::nullopt;
}

Severity usual_severity(Kind kind) { return facts[static_cast<size_t>(kind)].severity; }

}  // namespace warpgrind
