// How values travel between our processes.
//
// Each checked process keeps one stream file: a `Tally`, which it maps and updates in place, and then records, which
// it appends. So even SIGKILL loses neither a finding nor a count, and a full disk can still be owned up to.
// A record is one line of tab-terminated fields, with backslash escapes for tabs, newlines and backslashes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "finding/finding.h"
#include "finding/settings.h"

namespace warpgrind {

// Findings of one kind beyond this many distinct ones in a process are only counted.
inline constexpr size_t max_findings_per_kind = 200;

struct Tally {
  static constexpr std::array<char, 24> current_format = {"warpgrind stream 1\n"};

  std::array<char, 24> format = current_format;
  uint64_t kernels_run = 0;
  uint64_t ended = 0;        // Nonzero once the process has made its last checks.
  uint64_t write_error = 0;  // The `errno` with which a record was lost.
  uint64_t dropped_errors = 0;
  uint64_t dropped_warnings = 0;
  std::array<uint64_t, 8000> repeats = {};  // To be added to the count of the finding with this index.
};

struct ProcessStart {
  uint64_t pid = 0;
  uint64_t parent_pid = 0;
  std::string directory;
  std::vector<std::string> command;
};
struct Remark {
  std::string text;
};
struct SkippedCheck {
  std::string text;
};
struct OwnFailure {
  std::string text;
};
using Record = std::variant<ProcessStart, Finding, Remark, SkippedCheck, OwnFailure>;

// One line, with its newline.
std::string encode(const Record& record);
std::optional<Record> decode_record(std::string_view line);

// The value of `settings_variable`.
std::string encode_settings(const Settings& settings);
std::optional<Settings> decode_settings(std::string_view text);

// All that one process said.
struct ProcessStream {
  ProcessStart start;
  std::vector<Finding> findings;
  std::vector<std::string> remarks;
  std::vector<std::string> skipped_checks;
  std::vector<std::string> failures;  // Its own, and whatever is wrong with the stream.
  uint64_t kernels_run = 0;
  uint64_t dropped_errors = 0;
  uint64_t dropped_warnings = 0;
  bool ended = false;
};

// Takes any bytes. What can be read of a damaged stream is kept.
ProcessStream read_stream(std::string_view bytes);

}  // namespace warpgrind
