#include "report/underline.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t npos = std::string_view::npos;

size_t after_subscripts(std::string_view code, size_t at) {
  while (at < code.size() && code[at] == '[') at = after_brackets(code, at);
  return at;
}

// Every `name[...]` of the subject, but for those that do something else with it.
std::vector<Stretch> accesses_to(std::string_view code, const Subject& subject) {
  using Action = Subject::Action;
  std::vector<Stretch> found;
  if (subject.action == Action::none) return found;
  const std::string_view name = word_at(subject.name.str(), 0);
  for (const size_t start : occurrences(code, name)) {
    const size_t end = after_subscripts(code, start + name.size());
    if (end > start + name.size() || subject.action == Action::declares) found.push_back({start, end});
  }
  const bool reads = subject.action == Action::reads;
  if (found.size() < 2 || !(reads || subject.action == Action::writes)) return found;
  std::erase_if(found, [&](const Stretch& access) {
    const std::string_view next = trimmed(code.substr(access.end));
    const bool is_assigned = next.starts_with('=') && !next.starts_with("==");
    const bool is_updated = next.size() > 1 && contains("+-*/%&|^", next.substr(0, 1)) && next[1] == '=';
    return reads ? is_assigned : !is_assigned && !is_updated;
  });
  return found;
}

// The body of a device function that is written on one line.
std::optional<Stretch> body_on_one_line(std::string_view code) {
  const size_t open = code.find('{');
  const std::string_view head = code.substr(0, open);
  if (open == npos || !trimmed(code).ends_with('}') || contains(head, "=") || contains(head, "[")) return std::nullopt;
  if (!contains(head, "__global__") && !contains(head, "__device__")) return std::nullopt;
  const size_t start = code.find_first_not_of(" \t", open + 1);
  const size_t end = code.find_last_not_of(" \t;", code.rfind('}') - 1) + 1;
  return start < end ? std::optional(Stretch{start, end}) : std::nullopt;
}

}  // namespace

Stretch statement_stretch(std::string_view line, uint32_t column, const Subject& subject) {
  const std::string code = code_only(line);
  const size_t first = code.find_first_not_of(" \t");
  if (first == npos) return {};
  if (const std::vector<Stretch> accesses = accesses_to(code, subject); accesses.size() == 1) return accesses[0];
  // The compiler's columns count the expansion of `__global__` and `__device__`.
  if (const std::optional<Stretch> body = body_on_one_line(code)) return *body;
  const size_t last = code.find_last_not_of(" \t");
  // The column is trusted only where something starts.
  const size_t at = column - size_t{1};
  const bool starts_here = at > first && at <= last && !is_name_character(code[at - 1]) && is_name_character(code[at]);
  const size_t end = code.find_last_not_of(" \t;{", last);
  const size_t start = starts_here ? at : first;
  return {start, (end == npos || end < start ? last : end) + 1};
}

Stretch expression_stretch(std::string_view line, uint32_t column) {
  if (column == 0 || column > line.size()) return statement_stretch(line, 0, {});
  const std::string code = code_only(line);
  const size_t start = column - 1;
  size_t end = after_name(code, start);
  if (end == start) return {start, start + 1};
  if (end < code.size() && code[end] == '(') end = after_brackets(code, end);
  return {start, after_subscripts(code, end)};
}

}  // namespace warpgrind
