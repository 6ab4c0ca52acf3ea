#include "report/suppressions.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "report/check_groups.h"
#include "report/symbolizer.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr std::string_view header = "warpgrind suppressions 1";

constexpr std::array<std::pair<std::string_view, std::string Suppression::*>, 4> fields = {{
    {"kind", &Suppression::kind},
    {"file", &Suppression::file},
    {"function", &Suppression::function},
    {"kernel", &Suppression::kernel},
}};

bool fits(const std::string& pattern, std::string_view text) {
  return pattern.empty() || fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

// A pattern may leave out leading folders, so that it holds from any working directory.
bool fits_file(const std::string& pattern, std::string_view path) {
  return fits(pattern, path) || fits("*/" + pattern, path);
}

bool matches(const Suppression& suppression, const Entry& entry) {
  const Finding& finding = entry.finding;
  if (!is_optional(finding.kind) || !fits(suppression.kind, name_of(finding.kind))) return false;
  if (!suppression.kernel.empty() && (entry.kernel.empty() || !fits(suppression.kernel, entry.kernel))) return false;
  if (suppression.file.empty() && suppression.function.empty()) return true;
  return std::ranges::any_of(finding.stack, [&](const Frame& frame) {
    return fits_file(suppression.file, frame.file) && fits(suppression.function, plain_function_name(frame.function));
  });
}

Suppression parse_line(std::string_view line, std::string origin) {
  Suppression suppression{.origin = std::move(origin)};
  const auto refuse = [&](const std::string& why) { throw std::runtime_error(suppression.origin + ": " + why); };
  for (const std::string& word : split_words(line)) {
    if (word.starts_with('#')) break;
    const size_t equals = word.find('=');
    const auto* field = std::ranges::find(fields, word.substr(0, equals), [](const auto& row) { return row.first; });
    if (field == fields.end() || equals == std::string::npos || equals + 1 == word.size()) {
      refuse(fmt::format("`{}` is not kind=, file=, function= or kernel= with a pattern", word));
    }
    if (!(suppression.*field->second).empty()) refuse(fmt::format("`{}` is given twice", field->first));
    suppression.*field->second = word.substr(equals + 1);
  }
  if (std::ranges::all_of(fields, [&](const auto& row) { return (suppression.*row.second).empty(); })) {
    refuse("this line has no pattern");
  }
  const auto is_meant = [&](Kind kind) { return is_optional(kind) && fits(suppression.kind, name_of(kind)); };
  if (std::ranges::none_of(all_kinds(), is_meant)) {
    refuse(
        fmt::format("`{}` is no kind that can be suppressed; `warpgrind explain` lists the kinds", suppression.kind));
  }
  return suppression;
}

// Matches `text` itself. What cannot stand on a line becomes a wildcard.
std::string pattern_for(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (contains("*?[\\", {&c, 1})) pattern += '\\';
    pattern += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return pattern;
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file_name) {
  std::vector<Suppression> suppressions;
  bool has_header = false;
  size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trimmed(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (has_header) suppressions.push_back(parse_line(line, fmt::format("{}:{}", file_name, number)));
    if (!has_header && line != header) break;
    has_header = true;
  }
  if (!has_header) throw std::runtime_error(fmt::format("{} does not start with the line `{}`", file_name, header));
  return suppressions;
}

std::set<Kind> kinds_matched_by(const std::vector<Suppression>& suppressions) {
  std::set<Kind> kinds;
  for (const Suppression& suppression : suppressions) {
    for (const Kind kind : all_kinds()) {
      if (is_optional(kind) && fits(suppression.kind, name_of(kind))) kinds.insert(kind);
    }
  }
  return kinds;
}

void suppress(Report& report, const std::vector<Suppression>& suppressions) {
  for (const Suppression& suppression : suppressions) {
    if (std::ranges::none_of(report.entries, [&](const Entry& entry) { return matches(suppression, entry); })) {
      report.notes.push_back(fmt::format("the suppression at {} was not used", suppression.origin));
    }
  }
  report.suppressed += std::erase_if(report.entries, [&](const Entry& entry) {
    return std::ranges::any_of(suppressions, [&](const Suppression& each) { return matches(each, entry); });
  });
}

std::string render_suppressions(const Report& report) {
  std::string text = std::string(header) + '\n';
  for (const Entry& entry : report.entries) {
    if (!is_optional(entry.finding.kind)) continue;
    Suppression suppression{.kind = std::string(name_of(entry.finding.kind)), .kernel = entry.kernel};
    if (!entry.spot.callers.empty()) {
      suppression.file = entry.spot.callers.front().file;
      suppression.function = plain_function_name(entry.spot.callers.front().function);
    }
    std::string line;
    for (const auto& [key, member] : fields) {
      const std::string& value = suppression.*member;
      if (!value.empty())
        line += fmt::format("{}{}={}", line.empty() ? "" : " ", key, join_words({pattern_for(value)}));
    }
    if (!contains(text, '\n' + line + '\n'))
      text += fmt::format("\n# {}\n{}\n", printable(entry.finding.message.str()), line);
  }
  return text;
}

}  // namespace warpgrind
