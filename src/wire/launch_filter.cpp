#include "wire/launch_filter.h"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <optional>

#include "support/text.h"

namespace warpgrind {
namespace {

// Gives nothing for a malformed term.
std::optional<bool> term_matches(std::string_view term, std::string_view name) {
  const size_t equals = term.find('=');
  if (equals == std::string_view::npos) return term.empty() ? std::nullopt : std::optional(term == name);
  const std::string_view key = term.substr(0, equals);
  const std::string value(term.substr(equals + 1));
  if (key == "kne" || key == "kernel_name") return name == value;
  if (key == "kns" || key == "kernel_substring") return contains(name, value);
  regex_t expression;
  if (key != "regex" || regcomp(&expression, value.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return std::nullopt;
  const bool found = regexec(&expression, std::string(name).c_str(), 0, nullptr, 0) == 0;
  regfree(&expression);
  return found;
}

}  // namespace

bool LaunchFilter::selects_all() const {
  return settings_.kernel_names.empty() && settings_.excluded_kernel_names.empty() && settings_.launch_skip == 0 &&
         settings_.launch_count == 0;
}

bool LaunchFilter::selects(std::string_view name, std::string_view mangled_name) {
  const auto matches = [&](const std::string& pattern) {
    return std::ranges::all_of(split(pattern, ','), [&](std::string_view term) {
      return term_matches(term, name).value_or(false) || term_matches(term, mangled_name).value_or(false);
    });
  };
  if (!settings_.kernel_names.empty() && std::ranges::none_of(settings_.kernel_names, matches)) return false;
  if (std::ranges::any_of(settings_.excluded_kernel_names, matches)) return false;
  const uint64_t index = matched_++;
  if (index < settings_.launch_skip) return false;
  return settings_.launch_count == 0 || index - settings_.launch_skip < settings_.launch_count;
}

std::string kernel_pattern_problem(std::string_view pattern) {
  for (std::string_view term : split(pattern, ',')) {
    if (!term_matches(term, "").has_value()) {
      return fmt::format("`{}` is not NAME, kne=NAME, kns=SUBSTRING or regex=EXPRESSION", term);
    }
  }
  return {};
}

}  // namespace warpgrind
