// The dependency rules that compilers write for make.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/nvcc_line.h"

namespace warpgrind {

Words parse_dependencies(std::string_view rule);
std::string as_make_spells(std::string_view path);

// What `-MD` or `-MMD` asks of a command that also links. Such a command becomes several steps, so we write its rule.
struct WantedRule {
  std::string file;
  std::string target;            // As make spells it.
  bool has_empty_rules = false;  // `-MP`.
};

// Takes the options that say so off `line`, but for `-MMD`, which each step needs.
std::optional<WantedRule> take_wanted_rule(NvccLine& line);
// Throws where the file cannot be written.
void write_rule(const WantedRule& rule, const Words& prerequisites);

}  // namespace warpgrind
