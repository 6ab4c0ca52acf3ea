// How values travel between our processes.
//
// Each checked process keeps one log file: a `LogHeader`, which it maps and updates in place, and then records, which
// it appends. So even SIGKILL loses neither a finding nor a count, and a full disk can still be owned up to. A record
// is its length in four bytes, and then CBOR, whose strings can hold a file name that is not UTF-8.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "finding/finding.h"
#include "finding/profile.h"
#include "wire/settings.h"

namespace warpgrind {

struct LogHeader {
  static constexpr std::array<char, 24> current_format = {"warpgrind log 5\n"};

  std::array<char, 24> format = current_format;
  uint64_t kernels_run = 0;
  uint64_t unawaited_launches = 0;  // Sent to a GPU, and not yet heard of. Those that are left become a gap.
  uint64_t ended = 0;               // Nonzero once the process has made its last checks.
  uint64_t write_error = 0;         // The `errno` with which a record was lost.
  // Findings and gaps are numbered as they are appended. This is added to their counts, modulo 2^64; a finding whose
  // count comes to 0 has been withdrawn.
  std::array<uint64_t, 8000> repeats = {};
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
// Records about a source, which its object has carried from the build.
struct BuildRemarks {
  std::string records;
};
// The same as an entry of `LogHeader::repeats`, for a number that has no room there.
struct Repeat {
  uint64_t number = 0;
  uint64_t count = 0;
};
// Calls that have led to an allocation, by which a report tells apart several on one line.
struct AllocatingCalls {
  Stack calls;
};

using Record = std::variant<ProcessStart, Finding, Remark, SkippedCheck, OwnFailure, Gap, Repeat, Answer, BuildRemarks,
                            Measurements, AllocatingCalls>;

std::string encode(const Record& record);
// Takes one record off the front. Gives nothing, and leaves `bytes` alone, where no whole record stands there.
std::optional<Record> take_record(std::string_view& bytes);

// The value of `settings_variable`.
std::string encode_settings(const Settings& settings);
std::optional<Settings> decode_settings(std::string_view text);

// All that one process said.
struct LoggedProcess {
  ProcessStart start;
  std::vector<Finding> findings;
  std::vector<Gap> gaps;
  std::vector<Answer> answers;
  std::vector<Measurements> measurements;
  Stack allocating_calls;
  std::vector<std::string> remarks;
  std::vector<std::string> skipped_checks;
  std::vector<std::string> build_remarks;
  std::vector<std::string> failures;  // Its own, and whatever is wrong with the log.
  uint64_t kernels_run = 0;
  bool ended = false;
};

// Takes any bytes. What can be read of a damaged log is kept.
LoggedProcess read_log(std::string_view bytes);

}  // namespace warpgrind
