// The options of `warpgrind run`, `lint` and `report`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/host_flags.h"
#include "cli/process.h"
#include "wire/exit_status.h"
#include "wire/settings.h"

namespace warpgrind {

// What happens to a report, whether it comes from a run or from a merge.
struct OutputOptions {
  std::string json;
  std::string sarif;
  std::string junit;
  std::string html;
  std::string coverage;
  std::string log_file;
  std::string new_suppressions;
  Words suppressions;
  std::string colour = "auto";
  std::string format = "full";
  bool quiet = false;
  bool prints_patch = false;
  bool warnings_are_errors = false;
  size_t print_limit = 100;
  int error_status = exit_errors;
};

struct Options {
  OutputOptions output;
  Settings settings;
  BuildMode mode;
  double timeout = 0;
  bool use_cache = true;
  bool application_only = false;
  std::string executable;  // Where it is not the command's first word.

  std::string compared;  // An earlier report.

  Words subject;  // Sources with compiler flags, a command with its arguments, or reports.
  Words program_arguments;
  bool subject_is_source = false;
  std::string help;  // Where the user asked for it.
};

enum class Verb : uint8_t { run, profile, lint, report };

// Throws for a usage error, leaving in `options.output` the report files that were asked for.
void parse_options(Verb verb, const Words& arguments, Options& options);
// The help, the shell completions and the man page are all made from these.
struct OptionText {
  std::string group;
  std::string name;        // With its dashes.
  std::string short_name;  // Empty where it has none.
  std::string value;       // Such as `FILE` or `cpu|gpu`; empty for a flag.
  std::string help;
};
std::vector<OptionText> options_of(Verb verb);

}  // namespace warpgrind
