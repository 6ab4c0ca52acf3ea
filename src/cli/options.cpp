#include "cli/options.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <array>

#include "arch/architecture.h"
#include "cli/nvcc_line.h"
#include "cli/questions.h"
#include "cli/sanitizer_options.h"
#include "report/check_groups.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/launch_filter.h"

namespace warpgrind {
namespace {

constexpr const char* run_usage = R"(Runs a CUDA program with every check on, and reports its mistakes.

  warpgrind run [OPTIONS] SOURCE... [COMPILER FLAGS] [-- PROGRAM ARGUMENTS]
  warpgrind run [OPTIONS] COMMAND [ARGUMENTS]

A COMMAND is a program built with `warpgrind nvcc` or `warpgrind cmake`, or anything that starts such programs.
Exit status: 125 not checked, 124 time ran out, 1 errors found, otherwise the program's own.
)";

constexpr const char* profile_usage =
    R"(Counts the memory traffic of each line of optimised kernels, and says what to change. It checks them too.

  warpgrind profile [OPTIONS] SOURCE... [COMPILER FLAGS] [-- PROGRAM ARGUMENTS]
  warpgrind profile [OPTIONS] COMMAND [ARGUMENTS]

Build a COMMAND with `warpgrind nvcc --device-code optimized`. The exit status is that of `warpgrind run`.
)";

constexpr const char* report_usage = R"(Merges the JSON reports of many runs, and sums them up by program and kind.

  warpgrind report [OPTIONS] REPORT.json...
)";

constexpr const char* lint_usage =
    R"(Checks sizes and constant indices in the source, and explains it if it does not compile.

  warpgrind lint [OPTIONS] SOURCE... [COMPILER FLAGS]
  warpgrind lint [OPTIONS] compile_commands.json [SOURCE...]
)";

struct VerbText {
  const char* name;
  const char* usage;
  const char* subject;
};

VerbText text_of(Verb verb) {
  if (verb == Verb::run) return {"run", run_usage, "a source file or a command to run"};
  if (verb == Verb::profile) return {"profile", profile_usage, "a source file or a command to profile"};
  if (verb == Verb::lint) return {"lint", lint_usage, "the sources to check"};
  return {"report", report_usage, "the reports to merge"};
}

// compute-sanitizer's tools, as lists for `--checks`.
const std::map<std::string, std::string> tools = {
    {"memcheck", "memory,api"}, {"racecheck", "races"}, {"synccheck", "sync"}, {"initcheck", "values"}};

uint32_t number_of_architecture(const std::string& name) {
  return name.starts_with("sm_") ? std::strtoul(name.c_str() + 3, nullptr, 10) : 0;
}

class Parser {
 public:
  Parser(Verb verb, Options& options) : verb_(verb), options_(options) {
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (verb == Verb::profile) {
      group_ = "Profile";
      add("--compare", "FILE", options_.compared, "Show what has changed since this `--json` report of a profile");
    }
    if (runs()) {
      add_checking_options();
      add_value_options();
      add_device_options();
    }
    add_output_options();
    if (runs())
      add("--coverage", "FILE", options_.output.coverage,
          "Write which lines and branches of device code ran, in lcov's format");
    if (runs()) add_sanitizer_options();
  }

  void parse(const Words& arguments) {
    Words own = separate(arguments);
    std::ranges::reverse(own);
    try {
      app_.parse(own);
    } catch (const CLI::CallForHelp&) {
      options_.help = help();
      return;
    }
    if (!refusal_.empty()) throw std::runtime_error(refusal_);
    if (!unknown_.empty()) {
      throw std::runtime_error(
          fmt::format("`{}` is no option of warpgrind{}", unknown_,
                      verb_ != Verb::report ? "; flags for the compiler go after the source file" : ""));
    }
    if (options_.subject.empty()) throw std::runtime_error(fmt::format("name {}", text_of(verb_).subject));
    if (has_default_tool_of_ctest(arguments)) tool_.clear();
    interpret();
  }

  const std::vector<OptionText>& texts() const { return texts_; }

 private:
  bool runs() const { return verb_ == Verb::run || verb_ == Verb::profile; }

  std::string help() const {
    constexpr size_t column = 32;
    std::string text = text_of(verb_).usage;
    std::string group;
    for (const OptionText& option : texts_) {
      if (std::exchange(group, option.group) != option.group) text += fmt::format("\n{}:\n", group);
      std::string names = fmt::format("  {}{} {}", option.short_name.empty() ? "" : option.short_name + ", ",
                                      option.name, option.value);
      if (names.size() >= column) text += std::exchange(names, "") + '\n';
      text += fmt::format("{:{}}{}\n", names, column, option.help);
    }
    return text;
  }

  // `names` is `--long` or `-s,--long`.
  void describe(const std::string& names, const std::string& value, const std::string& help) {
    const size_t start = names.find("--");
    texts_.push_back({group_, names.substr(start), start == 0 ? "" : names.substr(0, start - 1), value, help});
  }

  template <typename T>
  CLI::Option* add(const std::string& name, const std::string& type, T& target, const std::string& help) {
    if (!help.empty()) describe(name, type, help);
    CLI::Option* option = app_.add_option(name, target)->type_name(type);
    if constexpr (std::is_same_v<T, Words>) option->allow_extra_args(false)->take_all();
    if constexpr (std::is_unsigned_v<T>)
      option->check(
          refusing([](const std::string& text) { return text.starts_with('-') ? "must not be negative" : ""; }));
    return option;
  }

  void add_choice(const std::string& name, const std::string& choices, std::string& target, const std::string& help) {
    const std::vector<std::string_view> allowed = split(choices, '|');
    add(name, choices, target, help)->check(CLI::IsMember(Words(allowed.begin(), allowed.end())).description(""));
  }

  void add_flag(const std::string& name, bool& target, const std::string& help) {
    describe(name, "", help);
    app_.add_flag(name, target);
  }

  static CLI::Validator refusing(std::function<std::string(std::string&)> problem) { return {std::move(problem), ""}; }
  static CLI::Validator between(double low, double high) {
    return refusing([=](const std::string& text) {
      const double value = std::strtod(text.c_str(), nullptr);
      return value >= low && value <= high ? "" : fmt::format("must be between {} and {}", low, high);
    });
  }

  void add_checking_options() {
    group_ = "Checking";
    add("--checks", "LIST", checks_,
        "Only these kinds or groups (memory, races, sync, values, api); no-NAME leaves one out");
    add("--timeout", "SECONDS", options_.timeout, "Stop the program after this long, and show where it was")
        ->check(between(0, 1e9));
    add_flag("--sticky-errors", options_.settings.sticky_errors,
             "After a device fault, fail later calls as a GPU does");
    add_flag("--no-exemptions", no_exemptions_, "Also report the idioms that are wrong only on paper");
    add_choice("--device-code", "debug|optimized", device_code_,
               "Compile with -G (the default on the CPU) or optimised");
    add_flag("--no-cache", no_cache_, "Compile afresh, and keep nothing");
    add("--executable", "FILE", options_.executable, "");
  }

  void add_value_options() {
    group_ = "Following values";
    Questions& questions = options_.settings.questions;
    add("--watch", "ELEMENT", watches_, "Show each write to an element, such as 'd_out[17]'");
    add_flag("--why", questions.why, "With --watch: also the loads that its last value came from");
    add("--trace", "KERNEL:BLOCK:THREAD", traces_,
        "Show one thread's lines, branches and variables, such as 'blur:3,0,0:5,1,0'");
    add_flag("--nans", questions.nans, "Report where a NaN or an infinity that reaches a result was made");
  }

  void add_device_options() {
    group_ = "Device";
    Settings& settings = options_.settings;
    add_choice("--device", "cpu|gpu", device_, "Where kernels run (default: cpu)");
    add("--arch", "NAME", architecture_,
        "The GPU that a command sees, such as sm_90 (default: as it was built, or sm_80)")
        ->check(refusing([](const std::string& name) {
          return number_of_architecture(name) >= oldest_modelled ? "" : "must be sm_75 or later, such as sm_90a";
        }));
    add("--sample", "N|all", sample_,
        "On a GPU: blocks of each launch to examine in full (default: as many as cost little)")
        ->check(refusing([](const std::string& text) {
          const bool is_count =
              !text.empty() && text.size() < 19 && text.find_first_not_of("0123456789") == std::string::npos;
          return is_count || text == "all" ? "" : "must be a number of blocks, or `all`";
        }));
    add("-j,--jobs", "N", settings.jobs, "Worker threads (default: one per core); 1 runs blocks in order")
        ->check(between(1, 4096));
    add("--devices", "N", settings.device_count, "How many devices the program sees (default: 1)")
        ->check(between(1, 16));
    add("--device-memory", "SIZE", settings.device_memory,
        "Memory of each device, such as 2G (default: fitted to the machine)")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(between(1, 1e15));
  }

  void add_output_options() {
    group_ = "Reports";
    OutputOptions& output = options_.output;
    add_choice("--format", "full|gcc", output.format, "With gcc, one line for each place, as editors read them");
    add("--json", "FILE", output.json, "Also write the report as JSON; - is stdout");
    add("--sarif", "FILE", output.sarif, "Also write it as SARIF 2.1.0");
    add("--junit", "FILE", output.junit, "Also write it as JUnit XML");
    add("--html", "FILE", output.html, "Also write it as one web page, with pictures");
    add_flag("--fix", output.prints_patch,
             "Print a patch for the certain repairs; the program's output goes to stderr");
    add("--log-file", "FILE", output.log_file,
        "Write the text there, not to stderr; %p is the process id, %q{NAME} a variable");
    add("--suppressions", "FILE", output.suppressions, "Leave out the findings that this file lists");
    add("--gen-suppressions", "FILE", output.new_suppressions,
        "Write a file that suppresses the findings of this report");
    add("--print-limit", "N", output.print_limit, "Show at most this many findings (default: 100; 0 for all)");
    add("--error-exitcode", "N", output.error_status,
        "Exit status where errors are found (default: 1; 0 keeps the program's)")
        ->check(between(0, 255));
    add_flag("--werror", output.warnings_are_errors, "Count warnings as errors");
    add_flag("-q,--quiet", output.quiet, "Print findings only");
    add_choice("--color", "auto|always|never", output.colour, "Default: on a terminal, unless NO_COLOR is set");
  }

  void add_sanitizer_options() {
    group_ = "As in compute-sanitizer";
    Settings& settings = options_.settings;
    add_choice("--tool", "memcheck|racecheck|synccheck|initcheck", tool_, "Only the checks of that tool");
    add_choice("--leak-check", "full|no", leak_check_, "Default: full");
    add("--kernel-name", "PATTERN", settings.kernel_names,
        "Check only these kernels: NAME, kne=NAME, kns=PART or regex=EXPRESSION")
        ->check(refusing(kernel_pattern_problem));
    add("--kernel-name-exclude", "PATTERN", settings.excluded_kernel_names, "Do not check these kernels")
        ->check(refusing(kernel_pattern_problem));
    add("-s,--launch-skip", "N", settings.launch_skip, "Do not check the first N matching launches");
    add("-c,--launch-count", "N", settings.launch_count, "Check only N matching launches");
    add_choice("--target-processes", "all|application-only", processes_,
               "Whether child processes count (default: all)");
    add("--padding", "BYTES", padding_, "Has no effect: no allocation has a neighbour");
  }

  // Sorts the arguments into ours, which it returns, the subject's and the program's. Ours may also follow a source.
  Words separate(const Words& arguments) {
    Words own;
    Words& subject = options_.subject;
    bool options_ended = false;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
      const bool is_commands = runs() && !subject.empty() && !options_.subject_is_source;
      if (*word == "--" && options_.subject_is_source) {
        options_.program_arguments.assign(word + 1, arguments.end());
        break;
      }
      if (*word == "--" && !is_commands) {
        options_ended = true;
        continue;
      }
      const bool is_long = word->starts_with("--");
      const bool may_be_ours = word->size() > 1 && word->starts_with('-') && !options_ended && !is_commands &&
                               (is_long || !options_.subject_is_source);
      const std::string name = word->substr(0, is_long ? word->find('=') : word->find_first_of("0123456789"));
      if (const CLI::Option* option = may_be_ours ? app_.get_option_no_throw(name) : nullptr) {
        own.push_back(*word);
        if (option->get_expected_min() > 0 && name == *word && word + 1 != arguments.end()) own.push_back(*++word);
        remember_report_file(name, own.back());
      } else if (const SanitizerOption* theirs = may_be_ours && runs() ? sanitizer_option(name) : nullptr) {
        const bool value_follows = theirs->takes_value && name == *word && word + 1 != arguments.end();
        const std::string value = value_follows ? *++word : word->substr(std::min(name.size() + 1, word->size()));
        if (refusal_.empty()) refusal_ = refusal_of(name, value);
      } else if (may_be_ours && !options_.subject_is_source) {
        if (unknown_.empty()) unknown_ = *word;
      } else {
        if (subject.empty())
          options_.subject_is_source =
              verb_ != Verb::report && is_source_name(*word) && std::ranges::count(own, "--executable") == 0;
        subject.push_back(*word);
      }
    }
    return own;
  }

  // The JSON is promised on every outcome, and the parser stores nothing after a usage error.
  void remember_report_file(const std::string& name, const std::string& last_word) {
    if (name != "--json" || last_word == name) return;
    options_.output.json = last_word.starts_with("--json=") ? last_word.substr(name.size() + 1) : last_word;
  }

  // CTest adds `--tool memcheck --leak-check full` to its log file wherever the user has given it no options.
  static bool has_default_tool_of_ctest(const Words& arguments) {
    constexpr std::array added = {"--tool", "memcheck", "--leak-check", "full"};
    return arguments.size() > 2 + added.size() && arguments[0] == "--log-file" &&
           file_name_of(arguments[1]).starts_with("MemoryChecker.") &&
           std::equal(added.begin(), added.end(), arguments.begin() + 2);
  }

  void interpret() {
    std::string checks = tool_.empty() ? checks_ : checks_.empty() ? tools.at(tool_) : tools.at(tool_) + ',' + checks_;
    if (checks.empty()) checks = "all";
    if (leak_check_ == "no") checks += ",no-leak";
    options_.settings.skipped_kinds = kinds_skipped_by(checks);
    options_.mode.device = options_.settings.device = device_ == "gpu" ? DeviceKind::gpu : DeviceKind::cpu;
    options_.settings.architecture = number_of_architecture(architecture_);
    if (options_.subject_is_source && !architecture_.empty()) options_.subject.push_back("-arch=" + architecture_);
    if (!device_code_.empty())
      options_.mode.device_code = device_code_ == "debug" ? DeviceCode::debug : DeviceCode::optimized;
    if (!sample_.empty() && device_ != "gpu")
      throw std::runtime_error("`--sample` needs `--device gpu`; the CPU examines every block");
    if (!sample_.empty()) options_.settings.sampled_blocks = sample_ == "all" ? INT64_MAX : std::stoll(sample_);
    options_.application_only = processes_ == "application-only";
    options_.use_cache = !no_cache_;
    options_.settings.exemptions = !no_exemptions_;
    options_.settings.quiet = options_.output.quiet;
    interpret_counts();
    interpret_questions();
    const OutputOptions& output = options_.output;
    if (output.prints_patch &&
        std::ranges::count(Words{output.json, output.sarif, output.junit, output.html}, "-") != 0)
      throw std::runtime_error("`--fix` needs stdout for the patch, so give the report a file");
  }

  void interpret_counts() {
    Settings& settings = options_.settings;
    settings.counts_costs = verb_ == Verb::profile;
    settings.counts_coverage = !options_.output.coverage.empty();
    if (settings.counts_costs && !options_.mode.device_code) options_.mode.device_code = DeviceCode::optimized;
    if ((settings.counts_costs || settings.counts_coverage) && settings.device == DeviceKind::gpu)
      throw std::runtime_error("`profile` and `--coverage` count on the CPU; leave out `--device gpu`");
    if (const std::string old = real_path(options_.compared); !old.empty() && old == real_path(options_.output.json)) {
      options_.output.json.clear();
      throw std::runtime_error("`--json` would overwrite the report that `--compare` reads; give it another name");
    }
  }

  void interpret_questions() {
    Questions& questions = options_.settings.questions;
    for (const std::string& text : watches_) questions.watches.push_back(parse_watch(text));
    for (const std::string& text : traces_) questions.traces.push_back(parse_trace(text));
    if (questions.why && questions.watches.empty()) throw std::runtime_error("`--why` needs a `--watch`");
    if (questions.any() && options_.settings.device == DeviceKind::gpu)
      throw std::runtime_error("`--watch`, `--trace` and `--nans` need `--device cpu`");
    if (questions.nans) options_.settings.skipped_kinds.erase(Kind::invalid_number);
  }

  Verb verb_;
  Options& options_;
  CLI::App app_;
  std::string group_;
  std::vector<OptionText> texts_;
  std::string unknown_;
  std::string refusal_;
  std::string checks_;
  std::string tool_;
  std::string leak_check_;
  std::string device_;
  std::string device_code_;
  std::string architecture_;
  std::string sample_;
  std::string processes_;
  Words watches_;
  Words traces_;
  uint64_t padding_ = 0;
  bool no_cache_ = false;
  bool no_exemptions_ = false;
};

}  // namespace

void parse_options(Verb verb, const Words& arguments, Options& options) {
  try {
    Parser(verb, options).parse(arguments);
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{} (see `warpgrind {} --help`)", error.what(), text_of(verb).name));
  }
}

std::vector<OptionText> options_of(Verb verb) {
  Options unused;
  return Parser(verb, unused).texts();
}

}  // namespace warpgrind
