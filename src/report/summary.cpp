#include "report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/check_groups.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

bool has(const Report& report, Kind kind) {
  return std::ranges::any_of(report.entries, [&](const Entry& entry) { return entry.finding.kind == kind; });
}

// Names whole groups where it can, and single kinds where it must.
std::string coverage_of(const Report& report) {
  std::vector<std::string> checked;
  std::vector<std::string> skipped;
  std::vector<std::string> singles = report.checks_skipped;
  for (const CheckGroup& group : check_groups()) {
    const auto is_skipped = [&](Kind kind) { return std::ranges::count(singles, name_of(kind)) > 0; };
    if (std::ranges::all_of(group.kinds, is_skipped)) {
      skipped.emplace_back(group.subject);
      for (const Kind kind : group.kinds) std::erase(singles, name_of(kind));
    } else {
      checked.emplace_back(group.subject);
    }
  }
  skipped.insert(skipped.end(), singles.begin(), singles.end());
  std::string text;
  if (outcome_of(report) == Outcome::clean && !checked.empty()) text += "; checked " + listed(checked);
  if (!skipped.empty()) text += "; skipped " + listed(skipped);
  if (!skipped.empty() && report.device == "gpu") text += " (`--device cpu` checks more)";
  return text;
}

// Names the gaps that could hide a mistake.
std::string gaps_of(const Report& report) {
  std::vector<std::string> reasons;
  for (const GapEntry& gap : report.gaps) {
    const GapFacts* facts = gap_named(gap.reason);
    if (facts == nullptr || facts->sort != GapFacts::Sort::assumption) add_once(reasons, gap.reason);
  }
  if (reasons.empty()) return {};
  return fmt::format("; {}: {}", reasons.size() == 1 ? "gap" : "gaps", listed(reasons));
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += row[i] + std::string(widths[i] + 2 - display_width(row[i]), ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace

std::string verdict_of(const Report& report) {
  const uint64_t errors = count_of(report, Severity::error);
  const uint64_t warnings = count_of(report, Severity::warning);
  std::vector<std::string> found;
  if (errors > 0) found.push_back(counted(errors, "error"));
  if (warnings > 0) found.push_back(counted(warnings, "warning"));
  std::string tally = found.empty() ? "no errors found" : "found " + listed(found);
  const Outcome outcome = outcome_of(report);
  if (!report.runs.empty() || outcome == Outcome::clean || outcome == Outcome::errors) return tally;
  return (outcome == Outcome::timeout ? "time ran out" : "the check is incomplete") +
         (found.empty() ? "" : "; " + tally);
}

std::string circumstances_of(const Report& report) {
  if (!report.runs.empty()) {
    std::map<Outcome, size_t> runs_with;
    for (const Run& run : report.runs) ++runs_with[run.outcome];
    std::vector<std::string> parts;
    parts.reserve(runs_with.size());
    for (const auto& [outcome, count] : runs_with) {
      parts.push_back(fmt::format("{} {}{}", count, outcome == Outcome::errors ? "with " : "",
                                  outcome == Outcome::no_kernel ? "with no kernel" : name_of(outcome)));
    }
    return fmt::format(" in {} ({})", counted(report.runs.size(), "run"), listed(parts));
  }
  std::string text;
  if (report.processes > 0) {
    text += fmt::format("; ran {} on the {}", counted(report.kernels_run, "kernel"),
                        report.device == "gpu" ? "GPU" : "CPU");
    if (report.processes > 1) text += fmt::format(" in {} processes", report.processes);
    text += coverage_of(report) + gaps_of(report);
  } else if (has(report, Kind::compile_error)) {
    text += "; the program does not compile, so it was not run";
  }
  if (report.suppressed > 0) text += fmt::format("; {} suppressed", counted(report.suppressed, "finding"));
  if (report.program_exit.value_or(0) != 0 && !report.timed_out && report.failures.empty()) {
    text += fmt::format("; the program's exit status was {}", *report.program_exit);
  }
  if (!report.entries.empty()) {
    const auto worst = std::ranges::min_element(report.entries, {}, [](const Entry& e) { return e.finding.severity; });
    text += fmt::format("; `warpgrind explain {}` tells more", name_of(worst->finding.kind));
  }
  return text;
}

std::string exit_text(const Run& run) { return run.program_exit ? std::to_string(*run.program_exit) : "-"; }

std::string run_table(const Report& report) {
  std::map<std::string, std::map<Kind, size_t>> kinds_in_run;
  std::map<Kind, std::multiset<std::string>> runs_of_kind;
  for (const Entry& entry : report.entries) {
    ++kinds_in_run[entry.run][entry.finding.kind];
    runs_of_kind[entry.finding.kind].insert(entry.run);
  }
  std::vector<std::vector<std::string>> rows = {{"program", "outcome", "exit", "kernels", "findings"}};
  for (const Run& run : report.runs) {
    std::string findings;
    for (const auto& [kind, count] : kinds_in_run[run.name]) {
      findings += fmt::format("{}{} {}", findings.empty() ? "" : ", ", count, name_of(kind));
    }
    rows.push_back({printable(run.name), std::string(name_of(run.outcome)), exit_text(run),
                    std::to_string(run.kernels_run), findings});
  }
  if (runs_of_kind.empty()) return aligned(rows);
  std::vector<std::vector<std::string>> totals = {{"kind", "programs", "findings"}};
  for (const auto& [kind, runs] : runs_of_kind) {
    const size_t programs = std::set(runs.begin(), runs.end()).size();
    totals.push_back({std::string(name_of(kind)), std::to_string(programs), std::to_string(runs.size())});
  }
  return aligned(rows) + '\n' + aligned(totals);
}

}  // namespace warpgrind
