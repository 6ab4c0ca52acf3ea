#include "cli/make_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// The last value of the option, if any.
std::string take_value(Words& options, std::string_view name) {
  std::string value;
  for (auto word = std::ranges::find(options, name); options.end() - word >= 2;
       word = std::ranges::find(options, name)) {
    value = word[1];
    options.erase(word, word + 2);
  }
  return value;
}

}  // namespace

Words parse_dependencies(std::string_view rule) {
  Words paths = {""};
  for (size_t i = std::min(rule.find(':'), rule.size()) + 1; i < rule.size(); ++i) {
    const bool is_escaped = (rule[i] == '\\' && rule.find_first_of(" #:", i) == i + 1) || rule.substr(i, 2) == "$$";
    if (is_escaped || !contains(" \t\n\\", rule.substr(i, 1))) {
      paths.back() += rule[is_escaped ? ++i : i];
    } else if (!paths.back().empty()) {
      paths.emplace_back();
    }
  }
  if (paths.back().empty()) paths.pop_back();
  return paths;
}

std::string as_make_spells(std::string_view path) {
  std::string text;
  for (const char c : path) {
    if (c == ' ' || c == '#' || c == ':' || c == '$') text += c == '$' ? '$' : '\\';
    text += c;
  }
  return text;
}

std::optional<WantedRule> take_wanted_rule(NvccLine& line) {
  if (line.goal != NvccLine::Goal::program) return std::nullopt;
  Words& options = line.options;
  WantedRule rule{take_value(options, "-MF"), take_value(options, "-MT"), std::erase(options, "-MP") > 0};
  const bool is_wanted = std::erase(options, "-MD") + std::ranges::count(options, "-MMD") > 0;
  if (!is_wanted || line.sources().empty()) return std::nullopt;
  // With no `-o`, nvcc names both after the source.
  const std::string output =
      line.output.empty() ? without_ending(file_name_of(line.sources().back())) + ".o" : line.output;
  if (rule.file.empty()) rule.file = without_ending(output) + ".d";
  if (rule.target.empty()) rule.target = as_make_spells(output);
  return rule;
}

void write_rule(const WantedRule& rule, const Words& prerequisites) {
  std::string text = rule.target + " :";
  std::string empty_rules;
  std::set<std::string> seen;
  for (const std::string& path : prerequisites) {
    if (!seen.insert(path).second) continue;
    text += " \\\n    " + as_make_spells(path);
    if (rule.has_empty_rules && !is_source_name(path)) empty_rules += '\n' + as_make_spells(path) + ":\n";
  }
  if (!write_file(rule.file, text + '\n' + empty_rules))
    throw std::runtime_error(fmt::format("cannot write {}: {}", rule.file, std::strerror(errno)));
}

}  // namespace warpgrind
