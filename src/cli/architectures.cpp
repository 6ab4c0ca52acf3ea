#include "cli/architectures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "arch/architecture.h"
#include "support/text.h"

namespace warpgrind {
namespace {

uint32_t number_in(const std::string& name) { return std::strtoul(name.c_str(), nullptr, 10); }

std::set<std::string> named_in(const NvccLine& line) {
  std::set<std::string> names;
  for (const std::string& value : line.goal == NvccLine::Goal::other ? Words() : line.architectures) {
    const std::string list = value == "all" || value == "all-major" ? "sm_80,sm_90" : value;
    for (const std::string_view piece : split(list, '_')) {
      const std::string name(piece.begin(), std::ranges::find_if_not(piece, is_name_character));
      if (number_in(name) != 0) names.insert(name);
    }
  }
  return names;
}

}  // namespace

uint32_t BuiltFor::number() const { return number_in(name); }

BuiltFor checked_architecture(const NvccLine& line) {
  BuiltFor chosen{std::to_string(modelled_architecture().number)};
  for (const std::string& name : named_in(line)) {
    const uint32_t number = number_in(name);
    if (number >= oldest_modelled &&
        (!chosen.is_named || number == chosen.number() || suits_better(number, chosen.number())))
      chosen = {name, true};
  }
  return chosen;
}

std::optional<std::string> note_on_architecture(const NvccLine& line) {
  const std::set<std::string> names = named_in(line);
  const BuiltFor chosen = checked_architecture(line);
  if (!chosen.is_named && !names.empty()) {
    return fmt::format(
        "the architecture `sm_{}` was replaced with `compute_{}`, which is what warpgrind runs; CUDA 13 "
        "refuses anything below `sm_{}`",
        *names.begin(), chosen.name, oldest_modelled);
  }
  if (std::ranges::all_of(names, [&](const std::string& name) { return number_in(name) == chosen.number(); }))
    return std::nullopt;
  return fmt::format(
      "of the architectures that the build names, `sm_{}` was checked; name another alone to check its code",
      chosen.name);
}

}  // namespace warpgrind
