// The result of a run, or of many merged, as every format renders it. It needs no source file or binary any more.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"
#include "finding/inquiry.h"
#include "finding/profile.h"

namespace warpgrind {

std::string_view tool_version();

// From best to worst.
// `no_kernel` and `failed` arise only in a merged report, where they single out runs that would be clean alone.
enum class Outcome : uint8_t { clean, no_kernel, failed, incomplete, errors, timeout, not_checked };

std::string_view name_of(Outcome outcome);
std::string_view name_of(Severity severity);
constexpr bool is_found_in_source(Kind kind) {
  return kind == Kind::compile_error || kind == Kind::suspicious_size || kind == Kind::shared_overlap;
}

// A stretch of one line in the user's own files.
struct Location {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;  // In characters, from 1; 0 where the file cannot be read.
  uint32_t length = 0;  // In characters.
  std::string text;     // The whole line.

  bool operator==(const Location&) const = default;
};

// Where a stack meets the user's files.
struct Spot {
  std::optional<Location> location;
  Stack callers;  // The user's own frames, from the one at `location` outwards.

  bool operator==(const Spot&) const = default;
};

// A finding whose frames have files and lines, and whose buffers have names.
struct Entry {
  Finding finding;
  Spot spot;
  std::vector<Spot> related_spots;  // One for each of `finding.related`.
  std::string kernel;               // Empty where no device code is involved.
  std::string command;              // Of the process in which it arose.
  std::string run;                  // The name of its run, in a merged report.
  std::string library_call;         // Where the kernel is all library code: the function that the user called.

  bool operator==(const Entry&) const = default;
};

struct GapEntry {
  std::string reason;  // A `GapFacts::name`, perhaps of a later version.
  uint64_t count = 1;
  std::optional<Location> location;
  std::string run;

  bool operator==(const GapEntry&) const = default;
};

// A `Step` with its place and its names.
struct Event {
  std::string action;
  std::string name;  // Of the element or the variable.
  std::string value;
  std::optional<Location> location;
  std::string kernel;  // Empty for what a call did.
  std::string call;
  uint64_t launch = 0;
  Coordinates block{};
  Coordinates thread{};
  uint64_t left_out_before = 0;

  bool operator==(const Event&) const = default;
};

// The answer to a `--watch` or a `--trace`.
struct Watch {
  std::string name;
  bool is_trace = false;
  std::vector<Event> events;
  bool has_more_sources = false;
  std::string run;

  bool operator==(const Watch&) const = default;
};

struct Run {
  std::string name;
  Outcome outcome = Outcome::clean;

  std::optional<int> program_exit;
  uint64_t kernels_run = 0;
  std::vector<std::string> failures;  // Those of `Report::failures` that are its own.

  bool operator==(const Run&) const = default;
};

struct Report {
  std::string command;              // What was run, as the user gave it.
  std::optional<int> program_exit;  // 128 + the signal where one ended it; nothing where it never ran.
  std::string device = "cpu";
  uint64_t kernels_run = 0;
  uint64_t processes = 0;
  std::vector<std::string> checks_skipped;
  std::vector<Entry> entries;
  std::vector<GapEntry> gaps;
  std::vector<Watch> watches;
  std::vector<std::string> notes;
  std::vector<std::string> failures;  // Why the job could not be done.
  bool timed_out = false;
  uint64_t suppressed = 0;
  uint64_t dropped_errors = 0;  // Findings that a stored report counts without listing them.
  uint64_t dropped_warnings = 0;
  std::vector<Run> runs;  // Empty unless this report merges others.
  std::optional<Profile> profile;
  std::vector<CoveredLine> coverage;

  bool operator==(const Report&) const = default;
};

// The finding's own place, or else the first related one.
std::optional<Location> first_location_of(const Entry& entry);

// False for a reason that this version does not know.
bool is_ending(const GapEntry& gap);

Outcome outcome_of(const Report& report);
uint64_t count_of(const Report& report, Severity severity);

// Adds each of `more`, or only its count where it repeats an entry: the same mistake at the same lines, in the same
// command, from whichever launch.
void fold_into(std::vector<Entry>& entries, std::vector<Entry> more);

// Adds `gap`, or only its count where the report has that reason at that place.
void add_gap(Report& report, GapEntry gap);

void merge_into(Report& merged, const std::string& run_name, Report report);

}  // namespace warpgrind
