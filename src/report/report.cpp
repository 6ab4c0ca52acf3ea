#include "report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "support/text.h"

namespace warpgrind {
namespace {

std::string place_of(const Spot& spot) {
  return spot.location ? fmt::format("{}:{}\n", spot.location->file, spot.location->line) : "\n";
}

std::string fold_key(const Entry& entry) {
  const Finding& finding = entry.finding;
  std::string key = fmt::format("{}\n{}\n", entry.command, finding.identity());
  key += place_of(entry.spot);
  for (size_t i = 0; i < finding.related.size(); ++i) {
    const bool only_context = entry.spot.location && finding.related[i].role == Role::launch;
    if (!only_context) key += place_of(entry.related_spots[i]);
    // One line may allocate several buffers, each of which may need its own mend.
    if (finding.related[i].role == Role::allocation) key += finding.related[i].subject.name.str() + '\n';
  }
  return key;
}

}  // namespace

std::string_view tool_version() {
  return
#include "version.inc"
      ;
}

std::string_view name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::clean: return "clean";
    case Outcome::no_kernel: return "no-kernel";
    case Outcome::failed: return "failed";
    case Outcome::incomplete: return "incomplete";
    case Outcome::errors: return "errors";
    case Outcome::timeout: return "timeout";
    case Outcome::not_checked: break;
  }
  return "not-checked";
}

std::string_view name_of(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

std::optional<Location> first_location_of(const Entry& entry) {
  if (entry.spot.location) return entry.spot.location;
  for (const Spot& spot : entry.related_spots) {
    if (spot.location) return spot.location;
  }
  return std::nullopt;
}

bool is_ending(const GapEntry& gap) {
  const GapFacts* facts = gap_named(gap.reason);
  return facts != nullptr && facts->sort == GapFacts::Sort::ending;
}

Outcome outcome_of(const Report& report) {
  const auto is_unsupported = [](const Entry& entry) { return entry.finding.kind == Kind::unsupported; };
  if (!report.failures.empty() || std::ranges::any_of(report.entries, is_unsupported)) return Outcome::not_checked;
  if (report.timed_out) return Outcome::timeout;
  if (count_of(report, Severity::error) > 0) return Outcome::errors;
  Outcome worst = std::ranges::any_of(report.gaps, is_ending) ? Outcome::incomplete : Outcome::clean;
  // The errors of a run may have been suppressed since.
  for (const Run& run : report.runs) worst = std::max(worst, run.outcome < Outcome::errors ? run.outcome : worst);
  return worst;
}

uint64_t count_of(const Report& report, Severity severity) {
  const auto counts = [&](const Entry& entry) {
    const Kind kind = entry.finding.kind;
    return entry.finding.severity == severity && kind != Kind::unsupported && kind != Kind::timeout;
  };
  const uint64_t dropped = severity == Severity::error ? report.dropped_errors : report.dropped_warnings;
  return std::ranges::count_if(report.entries, counts) + dropped;
}

void fold_into(std::vector<Entry>& entries, std::vector<Entry> more) {
  std::unordered_map<std::string, size_t> index_of;
  for (size_t i = 0; i < entries.size(); ++i) index_of.emplace(fold_key(entries[i]), i);
  for (Entry& entry : more) {
    const auto [slot, is_new] = index_of.emplace(fold_key(entry), entries.size());
    if (is_new) {
      entries.push_back(std::move(entry));
    } else {
      Finding& known = entries[slot->second].finding;
      known.count += entry.finding.count;
      for (const Edit& edit : entry.finding.edits) {
        if (std::ranges::count(known.edits, edit) == 0) known.edits.push_back(edit);
      }
    }
  }
}

void add_gap(Report& report, GapEntry gap) {
  const auto same = std::ranges::find_if(
      report.gaps, [&](const GapEntry& known) { return known.reason == gap.reason && known.location == gap.location; });
  if (same != report.gaps.end()) {
    same->count += gap.count;
  } else {
    report.gaps.push_back(std::move(gap));
  }
}

void merge_into(Report& merged, const std::string& run_name, Report report) {
  if (merged.runs.empty()) merged.device = report.device;
  if (merged.device != report.device) merged.device = "mixed";
  const bool is_merged = !report.runs.empty();
  const std::string prefix = is_merged ? "" : run_name + ": ";
  for (std::string& failure : report.failures) failure.insert(0, prefix);
  if (!is_merged)
    report.runs.push_back({run_name, outcome_of(report), report.program_exit, report.kernels_run, report.failures});
  for (Run& run : report.runs) {
    if (run.outcome != Outcome::clean || !run.program_exit) continue;
    if (run.kernels_run == 0) run.outcome = Outcome::no_kernel;
    if (*run.program_exit != 0) run.outcome = Outcome::failed;
  }
  merged.runs.insert(merged.runs.end(), report.runs.begin(), report.runs.end());

  for (const std::string& note : report.notes) merged.notes.push_back(prefix + note);
  merged.failures.insert(merged.failures.end(), report.failures.begin(), report.failures.end());
  for (const std::string& check : report.checks_skipped) add_once(merged.checks_skipped, check);
  for (Entry& entry : report.entries) {
    if (!is_merged) entry.run = run_name;
    merged.entries.push_back(std::move(entry));
  }
  for (GapEntry& gap : report.gaps) {
    if (!is_merged) gap.run = run_name;
    merged.gaps.push_back(std::move(gap));
  }
  for (Watch& watch : report.watches) {
    if (!is_merged) watch.run = run_name;
    merged.watches.push_back(std::move(watch));
  }
  // Different programs' counts do not add up, so a profile is shown again only from a single report.
  merged.profile = merged.runs.size() <= 1 ? std::move(report.profile) : std::nullopt;
  merged.timed_out |= report.timed_out;
  merged.kernels_run += report.kernels_run;
  merged.processes += report.processes;
  merged.suppressed += report.suppressed;
  merged.dropped_errors += report.dropped_errors;
  merged.dropped_warnings += report.dropped_warnings;
}

}  // namespace warpgrind
