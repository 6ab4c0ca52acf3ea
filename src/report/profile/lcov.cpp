#include "report/profile/lcov.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <tuple>
#include <utility>

#include "report/source_files.h"
#include "support/characters.h"

namespace warpgrind {
namespace {

struct Totals {
  size_t lines = 0;
  size_t lines_hit = 0;
  size_t branches = 0;
  size_t branches_hit = 0;
};

Totals totals_of(std::span<const CoveredLine> lines) {
  Totals totals{lines.size()};
  for (const CoveredLine& line : lines) {
    totals.lines_hit += line.threads != 0 ? 1 : 0;
    totals.branches += 2 * line.branches.size();
    for (const auto& ways : line.branches) totals.branches_hit += 2 - std::ranges::count(ways, 0);
  }
  return totals;
}

std::string record_of(std::span<const CoveredLine> lines) {
  std::string branches;
  std::string counts;
  for (const CoveredLine& line : lines) {
    counts += fmt::format("DA:{},{}\n", line.line, line.threads);
    for (size_t i = 0; i < 2 * line.branches.size(); ++i) {
      const auto& ways = line.branches[i / 2];
      branches += fmt::format("BRDA:{},{},{},{}\n", line.line, i / 2, i % 2,
                              ways[0] + ways[1] == 0 ? "-" : std::to_string(ways[i % 2]));
    }
  }
  const Totals totals = totals_of(lines);
  return fmt::format("TN:\nSF:{}\n{}BRF:{}\nBRH:{}\n{}LF:{}\nLH:{}\nend_of_record\n", lines[0].file, branches,
                     totals.branches, totals.branches_hit, counts, totals.lines, totals.lines_hit);
}

}  // namespace

void add_coverage(std::vector<CoveredLine>& all, const std::vector<CoveredLine>& more) {
  SourceFiles files;
  const auto place = [](const CoveredLine& line) { return std::tie(line.file, line.line); };
  for (CoveredLine line : more) {
    line.file = std::filesystem::absolute(line.file).lexically_normal();
    // The format has no way to quote a name, and `genhtml` stops at a source that it cannot read.
    if (line.file.find('\n') != std::string::npos || !files.is_users(line.file) ||
        files.lines(line.file).size() < line.line)
      continue;
    auto known = std::ranges::lower_bound(all, place(line), {}, place);
    if (known == all.end() || place(*known) != place(line)) known = all.insert(known, {line.file, line.line});
    known->absorb(line);
  }
}

std::string render_lcov(const Report& report) {
  std::string text;
  for (auto first = report.coverage.begin(); first != report.coverage.end();) {
    const auto end =
        std::find_if(first, report.coverage.end(), [&](const CoveredLine& line) { return line.file != first->file; });
    text += record_of({std::exchange(first, end), end});
  }
  return text;
}

std::string coverage_in_brief(const std::vector<CoveredLine>& lines) {
  const Totals totals = totals_of(lines);
  return fmt::format("in device code, {} of {} lines and {} of {} branches ran", totals.lines_hit, totals.lines,
                     totals.branches_hit, totals.branches);
}

}  // namespace warpgrind
