#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <set>

#include "cli/build_cache.h"
#include "cli/commands.h"
#include "cli/compilation_database.h"
#include "cli/front.h"
#include "cli/installation.h"

#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/register_counts.h"
#include "cli/scratch_folder.h"
#include "cli/source_checks.h"
#include "cli/supervisor.h"
#include "report/json.h"
#include "report/library_calls.h"
#include "report/one_line.h"
#include "report/profile/lcov.h"
#include "report/resolver.h"
#include "report/watches.h"
#include "source/size_links.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

void require_readable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  }
  if (!S_ISREG(status.st_mode)) throw std::runtime_error(path + " is not a file");
}

std::string signal_name(int signal) {
  // From 1, as on x86-64. The wheel is built for glibc 2.28, which has no `sigabbrev_np`.
  const std::vector<std::string_view> names = split(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG "
      "XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS",
      ' ');
  return signal <= std::ssize(names) ? fmt::format("SIG{}", names[signal - 1]) : fmt::format("signal {}", signal);
}

// One run of the user's program, from its sources to a report that is ready to be delivered.
class Session {
 public:
  Session(const Options& options, Report& report) : options_(options), report_(report) {}

  void run() {
    const std::optional<Profile> earlier = earlier_profile();
    std::optional<Command> command =
        options_.subject_is_source ? build_program() : Command{options_.subject, options_.executable};
    if (!command) return;
    command->prints_to_stderr = options_.output.prints_patch;
    Settings settings = options_.settings;
    command->environment =
        front_environment(scratch_.make_subfolder("generated"), !options_.subject_is_source, settings);

    settings.log_folder = scratch_.make_subfolder("findings");
    settings.show_progress =
        !options_.output.quiet && isatty(STDERR_FILENO) == 1 && environment_value("TERM") != "dumb";
    Ending ending = supervise(*command, settings, options_.timeout);
    if (options_.application_only) {
      std::erase_if(ending.logs, [&](const LoggedProcess& log) {
        return log.start.pid != 0 && log.start.pid != static_cast<uint64_t>(ending.pid);
      });
    }
    add_build_remarks(ending.logs);
    for (LoggedProcess& log : ending.logs) add_log(log, *command);
    if (!ending.logs.empty()) add_watches(settings.questions, answers_, resolver_, report_);
    if (settings.counts_costs) add_profile(earlier);
    if (settings.counts_coverage) report_.notes.push_back(coverage_in_brief(report_.coverage));
    add_ending(ending);
  }

  void check_source() {
    const Words& subject = options_.subject;
    const bool all_compile = subject[0].ends_with(".json")
                                 ? lint_database(subject[0], {subject.begin() + 1, subject.end()})
                                 : lint_sources();
    if (all_compile) report_.notes.emplace_back("only the source was checked; `warpgrind run` checks what it does");
  }

 private:
  std::optional<Profile> earlier_profile() const {
    if (options_.compared.empty()) return std::nullopt;
    require_readable(options_.compared);
    std::optional<Profile> profile;
    try {
      profile = parse_json(text_of_file(read_file(options_.compared).value_or(""))).profile;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("cannot compare with {}: {}", options_.compared, error.what()));
    }
    if (!profile)
      throw std::runtime_error(options_.compared + " holds no profile; write it with `warpgrind profile --json`");
    return profile;
  }

  void add_profile(const std::optional<Profile>& earlier) {
    Profile& profile = report_.profile.emplace(complete_profile(
        std::move(profiles_), resolver_, [&](const std::string& kernel) { return registers_.needed_by(kernel); }));
    if (earlier) profile.changes = changes_between(*earlier, profile);
    if (earlier && profile.changes.empty())
      report_.notes.push_back("no kernel's counts differ from those of " + options_.compared);
    if (profile.has_unoptimized_code)
      report_.notes.emplace_back(
          "these are the counts of unoptimised code, so kernels get no advice; build with `warpgrind nvcc "
          "--device-code optimized`");
  }

  BuildRequest build_request(NvccLine line) {
    std::ranges::for_each(line.inputs, require_readable);
    return {find_nvcc(), std::move(line), options_.mode, scratch_.make_subfolder(fmt::format("build{}", builds_++))};
  }

  bool lint_sources() {
    BuildRequest request = build_request(parse_nvcc_line(options_.subject));
    request.line.inputs = request.line.sources();
    if (request.line.inputs.empty())
      throw std::runtime_error("name a source, ending in .cu, .c, .cc, .cpp or .cxx, or a compile_commands.json");
    Build result = lint(std::move(request));
    add_build(result);
    return result.status == 0;
  }

  // `files` are the sources to check; none stands for all that use CUDA.
  bool lint_database(const std::string& path, const Words& files) {
    std::set<std::string> wanted;
    for (const std::string& file : files) require_readable(file), wanted.insert(real_path(file));
    std::set<std::string> unseen = wanted;
    const std::string home = current_directory();
    bool all_compile = true;
    for (const CompileCommand& command : read_compilation_database(path)) {
      const std::string source = std::filesystem::path(command.directory) / command.file;
      if (!wanted.empty() && !wanted.contains(real_path(source))) continue;
      std::filesystem::current_path(command.directory);
      std::optional<Build> result;
      try {
        result = lint_command_line(command.words, source);
      } catch (const std::runtime_error& error) {
        report_.failures.emplace_back(error.what());
      }
      std::filesystem::current_path(home);
      if (!result) continue;
      unseen.erase(real_path(source));
      all_compile &= result->status == 0;
      add_build(*result);
    }
    if (!unseen.empty()) throw std::runtime_error(fmt::format("{} has no CUDA command for {}", path, *unseen.begin()));
    if (builds_ == 0) throw std::runtime_error(path + " lists no source that uses CUDA");
    return all_compile;
  }

  // Gives nothing for a source that does not use CUDA.
  std::optional<Build> lint_command_line(const Words& words, const std::string& source) {
    const bool is_cuda = is_nvcc(words[0]);
    NvccLine line = is_cuda ? parse_nvcc_line({words.begin() + 1, words.end()}) : host_line_to_check(words);
    if (line.inputs.empty()) return std::nullopt;
    line.inputs = {source};
    return is_cuda ? lint(build_request(std::move(line))) : check_host_sources(build_request(std::move(line)));
  }

  // What the source checks said when `warpgrind nvcc` and its like compiled the programs that ran.
  void add_build_remarks(const std::vector<LoggedProcess>& logs) {
    std::set<std::string_view> remarks;
    for (const LoggedProcess& log : logs) remarks.insert(log.build_remarks.begin(), log.build_remarks.end());
    for (std::string_view records : remarks) {
      Build result = take_remarks(records);
      add_build(result);
    }
  }

  void add_build(Build& result) {
    // A header's mistake is found with each source that includes it.
    std::erase_if(result.findings, [&](const Finding& each) { return std::ranges::count(source_findings_, each) > 0; });
    std::vector<Finding> earlier = std::exchange(source_findings_, {});
    add_findings(source::as_shown(result.findings), report_.command);
    source_findings_ = std::move(earlier);
    std::ranges::move(result.findings, std::back_inserter(source_findings_));
    for (std::string& note : result.notes) add_once(report_.notes, std::move(note));
    for (std::string& check : result.checks_skipped) add_once(report_.checks_skipped, std::move(check));
  }

  // Gives nothing where it does not compile.
  std::optional<Command> build_program() {
    BuildRequest request = build_request(parse_nvcc_line(options_.subject));
    if (request.line.goal != NvccLine::Goal::program) {
      throw std::runtime_error(fmt::format("with `{}`, nvcc builds no program to run; `warpgrind nvcc` takes that flag",
                                           request.line.goal_option));
    }
    if (request.line.runs_program)
      throw std::runtime_error("leave out `-run` and `-run-args`: warpgrind runs the program, with what follows `--`");
    request.line.output = scratch_.path() + "/program";
    registers_ = RegisterCounts({request.nvcc, request.line, request.mode, scratch_.make_subfolder("ordinary")});
    Build result = options_.use_cache ? build_cached(request, BuildCache(cache_folder())) : build(request);
    add_build(result);
    if (result.status != 0) return std::nullopt;
    show_warnings(result.compiler_output);

    const std::string_view name = file_name_of(options_.subject.front());
    Command command{{fmt::format("./{}", name.substr(0, name.rfind('.')))}, request.line.output};
    command.words.insert(command.words.end(), options_.program_arguments.begin(), options_.program_arguments.end());
    return command;
  }

  void show_warnings(std::string_view compiler_output) const {
    if (options_.output.quiet || trimmed(compiler_output).empty()) return;
    // nvcc warns once for the device and once for the host, in paragraphs.
    std::string text;
    std::string paragraph;
    const std::string output = std::string(trimmed(compiler_output)) + "\n\n";
    for (const std::string_view line : split(output, '\n')) {
      paragraph += printable(replaced(std::string(line), "\t", " ")) + '\n';
      if (!line.empty()) continue;
      if (!contains(text, paragraph)) text += paragraph;
      paragraph.clear();
    }
    write_all(STDERR_FILENO, options_.output.format == "gcc" ? warnings_like_gcc(text) : text);
  }

  bool stands(Finding& finding) {
    const Proviso& proviso = finding.proviso;
    if (!proviso.restricted_parameters.empty()) return resolver_.is_restricted(proviso);
    if (proviso.register_limit == 0) return true;
    const std::optional<KernelResources> needed = registers_.needed_by(proviso.kernel);
    if (needed) {
      finding.notes.push_back(fmt::format("`ptxas` gives each thread {} registers, and such a block allows {}",
                                          needed->registers, proviso.register_limit));
    } else {
      add_gap(report_, resolver_.resolve(Gap{GapReason::register_count, finding.stack, finding.count}));
    }
    return needed && needed->registers > proviso.register_limit;
  }

  void add_findings(std::vector<Finding> findings, const std::string& command) {
    std::vector<Entry> entries;
    for (Finding& finding : findings) {
      if (options_.settings.skipped_kinds.contains(finding.kind) || !stands(finding)) continue;
      Entry entry = resolver_.resolve(std::move(finding), command);
      if (!resolver_.source_agrees(entry) || source::repeats_any(entry.finding, source_findings_)) continue;
      source::name_wrong_sizes(entry.finding, source_findings_);
      entries.push_back(std::move(entry));
    }
    drop_overruns_of_bad_rows(entries);
    drop_consequences_in_libraries(entries);
    fold_into(report_.entries, std::move(entries));
  }

  void add_log(LoggedProcess& log, const Command& started) {
    const bool is_ours = log.start.command == started.words;
    resolver_.add_allocating_calls(log.allocating_calls);
    add_findings(std::move(log.findings), is_ours ? report_.command : join_words(log.start.command));
    for (std::string& text : log.remarks) add_once(report_.notes, std::move(text));
    for (std::string& text : log.skipped_checks) add_once(report_.checks_skipped, std::move(text));
    for (std::string& text : log.failures) add_once(report_.failures, std::move(text));
    std::ranges::move(log.answers, std::back_inserter(answers_));
    for (Measurements& counted : log.measurements) {
      profiles_.push_back(std::move(counted.profile));
      add_coverage(report_.coverage, counted.coverage);
    }
    ++report_.processes;
    report_.kernels_run += log.kernels_run;
    for (Gap& gap : log.gaps) add_gap(report_, resolver_.resolve(std::move(gap)));
  }

  void add_ending(const Ending& ending) {
    report_.program_exit = ending.status;
    report_.timed_out = ending.timed_out;
    const auto note = [&](std::string text) { report_.notes.push_back(std::move(text)); };
    if (ending.stop_signal != 0) add_gap(report_, resolver_.resolve(Gap{GapReason::interrupted}));
    if (ending.fatal_signal != 0) add_gap(report_, resolver_.resolve(Gap{GapReason::killed}));
    if (ending.timed_out) note(fmt::format("the program was stopped after the {} s of `--timeout`", options_.timeout));
    if (ending.stop_signal != 0) {
      note(fmt::format("the run was interrupted by {}; what would have followed is not checked",
                       signal_name(ending.stop_signal)));
    }
    // After a failure of our own, the signal is ours too.
    if (ending.fatal_signal != 0 && report_.failures.empty()) {
      note(fmt::format("the program was ended by {}{}; what would have followed is not checked",
                       signal_name(ending.fatal_signal),
                       ending.fatal_signal == SIGKILL ? ", which the system also sends when memory runs out" : ""));
    }
    if (ending.killed_stragglers) note("processes that the program left running were killed");
    if (ending.logs.empty()) report_.failures.push_back(why_nothing_was_checked());
  }

  std::string why_nothing_was_checked() const {
    if (options_.subject_is_source) return "the program ended before warpgrind's runtime had started";
    return fmt::format(
        "no process {}used warpgrind's runtime, so nothing was checked; a program must be built for checking,\n"
        "or else link the runtime or the driver dynamically (`-cudart shared`):\n"
        "from sources:  warpgrind run prog.cu\n"
        "with make:     make clean && make NVCC=\"warpgrind nvcc\"\n"
        "with CMake:    warpgrind cmake -S . -B build-checked && cmake --build build-checked",
        options_.application_only ? "that `--target-processes application-only` allows " : "");
  }

  const Options& options_;
  Report& report_;
  ScratchFolder scratch_;
  Resolver resolver_;
  RegisterCounts registers_;
  std::vector<Finding> source_findings_;
  std::vector<Answer> answers_;
  std::vector<Profile> profiles_;
  size_t builds_ = 0;
};

void describe_request(const Options& options, Report& report) {
  Words words = options.subject;
  if (!options.program_arguments.empty()) words.emplace_back("--");
  words.insert(words.end(), options.program_arguments.begin(), options.program_arguments.end());
  report.command = join_words(words);
  const Settings& settings = options.settings;
  report.device = settings.device == DeviceKind::gpu ? "gpu" : "cpu";
  for (const Kind kind : settings.skipped_kinds) report.checks_skipped.emplace_back(name_of(kind));
  if (!settings.kernel_names.empty() || !settings.excluded_kernel_names.empty() || settings.launch_skip != 0 ||
      settings.launch_count != 0) {
    report.checks_skipped.emplace_back("filtered launches");
  }
  if (options.application_only) report.checks_skipped.emplace_back("child processes");
}

int check(Verb verb, void (Session::*job)(), const Words& arguments) {
  Options options;
  Report report;
  try {
    parse_options(verb, arguments, options);
  } catch (const std::runtime_error& error) {
    report.failures.emplace_back(error.what());
    options.output = {.json = options.output.json};
  }
  if (!options.help.empty()) return print(options.help), 0;
  describe_request(options, report);
  Outputs outputs(options.output, report);
  options.settings.suppressed_kinds = kinds_matched_by(outputs.suppressions());
  try {
    if (report.failures.empty()) (Session(options, report).*job)();
  } catch (const std::exception& error) {
    report.failures.emplace_back(error.what());
  }
  return outputs.deliver(std::move(report));
}

}  // namespace

int run_command(const Words& arguments) { return check(Verb::run, &Session::run, arguments); }

int profile_command(const Words& arguments) { return check(Verb::profile, &Session::run, arguments); }

int lint_command(const Words& arguments) { return check(Verb::lint, &Session::check_source, arguments); }

}  // namespace warpgrind
