#include "report/junit.h"

#include <fmt/core.h>

#include "report/terminal.h"
#include "support/characters.h"

namespace warpgrind {
namespace {

constexpr auto escaped = escaped_for_markup;

std::string test_case(std::string_view suite, std::string_view name, std::string_view body) {
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", escaped(suite), escaped(name), body);
}

std::string finding_case(std::string_view suite, const Entry& entry) {
  const Finding& finding = entry.finding;
  std::string name(name_of(finding.kind));
  if (entry.spot.location) name += fmt::format(" at {}:{}", entry.spot.location->file, entry.spot.location->line);
  const std::string text = escaped(render_entry(entry) + "in: " + entry.command);
  if (finding.severity == Severity::warning) return test_case(suite, name, "<system-out>" + text + "</system-out>");
  return test_case(suite, name,
                   fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name_of(finding.kind),
                               escaped(finding.message.str()), text));
}

std::string suite_of(const Report& report, const Run& run) {
  const bool is_merged = !report.runs.empty();
  std::string cases;
  size_t tests = 1;
  size_t failures = 0;
  for (const Entry& entry : report.entries) {
    if (is_merged && entry.run != run.name) continue;
    cases += finding_case(run.name, entry);
    ++tests;
    failures += entry.finding.severity == Severity::error ? 1 : 0;
  }
  std::string reasons;
  for (const std::string& failure : run.failures) reasons += failure + '\n';
  for (const GapEntry& gap : report.gaps) {
    if (is_ending(gap) && (!is_merged || gap.run == run.name))
      reasons += std::string(gap_named(gap.reason)->description) + '\n';
  }
  const bool is_incomplete =
      run.outcome == Outcome::errors ? failures == 0 || !reasons.empty() : run.outcome > Outcome::no_kernel;
  const std::string problem = fmt::format(R"(<error message="{}">{}</error>)", name_of(run.outcome), escaped(reasons));
  return fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}{}  </testsuite>\n",
                     escaped(run.name), tests, failures, is_incomplete ? 1 : 0,
                     test_case(run.name, "checked to its end", is_incomplete ? problem : ""), cases);
}

}  // namespace

std::string render_junit(const Report& report) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"warpgrind\">\n";
  if (report.runs.empty())
    xml += suite_of(report, {.name = report.command, .outcome = outcome_of(report), .failures = report.failures});
  for (const Run& run : report.runs) xml += suite_of(report, run);
  return xml + "</testsuites>\n";
}

}  // namespace warpgrind
