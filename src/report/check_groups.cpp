#include "report/check_groups.h"

#include <fmt/core.h>

#include <stdexcept>

#include "support/text.h"

namespace warpgrind {
namespace {

std::vector<Kind> kinds_called(std::string_view name) {
  if (name == "all") return {all_kinds().begin(), all_kinds().end()};
  if (const std::optional<Kind> kind = kind_named(name)) return {*kind};
  std::vector<std::string> names;
  for (const CheckGroup& group : check_groups()) {
    if (group.name == name) return group.kinds;
    names.emplace_back(group.name);
  }
  throw std::invalid_argument(fmt::format(
      "`{}` is no check: the groups are {}, and `warpgrind explain` lists the single kinds", name, listed(names)));
}

}  // namespace

std::span<const CheckGroup> check_groups() {
  using enum Kind;
  static const std::vector<CheckGroup> groups = {
      {"memory",
       "memory",
       {out_of_bounds, misaligned_access, copy_out_of_bounds, copy_direction, invalid_pointer, host_pointer_on_device,
        device_pointer_on_host, use_after_free, invalid_free, host_memory_error, leak, stack_overflow, suspicious_size,
        shared_overlap}},
      {"races", "races", {data_race, same_value_race, stream_race}},
      {"sync", "barriers", {barrier_divergence, warp_mask, deadlock}},
      {"values", "unset values", {uninitialized_value, unwritten_result, division_by_zero, invalid_number}},
      {"api", "API use", {invalid_launch, api_error, printf_format, lost_output, device_assert}},
  };
  return groups;
}

bool is_optional(Kind kind) {
  return kind != Kind::unsupported && kind != Kind::timeout && kind != Kind::compile_error;
}

std::set<Kind> kinds_skipped_by(std::string_view list) {
  constexpr std::string_view negation = "no-";
  std::set<Kind> skipped;
  if (!list.starts_with(negation)) skipped.insert(all_kinds().begin(), all_kinds().end());
  for (const std::string_view item : split(list, ',')) {
    if (item.starts_with(negation)) {
      for (const Kind kind : kinds_called(item.substr(negation.size()))) skipped.insert(kind);
    } else {
      for (const Kind kind : kinds_called(item)) skipped.erase(kind);
    }
  }
  std::erase_if(skipped, [](Kind kind) { return !is_optional(kind); });
  return skipped;
}

}  // namespace warpgrind
