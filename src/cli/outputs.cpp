#include "cli/outputs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cli/nvcc_line.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/patch.h"
#include "report/profile/lcov.h"
#include "report/sarif.h"
#include "report/terminal.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

struct Format {
  std::string OutputOptions::* path;
  std::string (*render)(const Report&);
};

constexpr std::array formats = {
    Format{&OutputOptions::json, render_json},     Format{&OutputOptions::sarif, render_sarif},
    Format{&OutputOptions::junit, render_junit},   Format{&OutputOptions::html, render_html},
    Format{&OutputOptions::coverage, render_lcov}, Format{&OutputOptions::new_suppressions, render_suppressions},
};

std::string cannot_write(std::string_view path) {
  return fmt::format("cannot write {}: {}", path, std::strerror(errno));
}

// A forgotten file name, as in `--json prog.cu`, must not cost the user a source or a program.
bool looks_precious(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::array<char, 4> start{};
  if (!file || pread(file.get(), start.data(), start.size(), 0) <= 0) return false;
  const std::string_view magic(start.data(), start.size());
  return is_source_name(path) || magic == "\177ELF" || magic.starts_with("#!");
}

bool wants_colour(const std::string& choice) {
  if (choice != "auto") return choice == "always";
  return isatty(STDERR_FILENO) == 1 && environment_value("NO_COLOR").empty() && environment_value("TERM") != "dumb";
}

}  // namespace

Outputs::Outputs(OutputOptions options, Report& report) : options_(std::move(options)) {
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      report.failures.emplace_back(error.what());
    }
  };
  Words taken;
  for (const std::string& path : options_.suppressions) {
    attempt([&] {
      const std::optional<std::string> text = read_file(path);
      if (!text) throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
      taken.push_back(real_path(path));
      for (Suppression& each : parse_suppressions(text_of_file(*text), path)) suppressions_.push_back(std::move(each));
    });
  }
  const auto take = [&](const std::string& path) {
    if (std::ranges::count(taken, real_path(path)) > 0) throw std::runtime_error(path + " is named by two options");
    File file = open_file(path);
    if (file.is_rewritable) taken.push_back(real_path(path));
    return file;
  };
  for (const Format& format : formats) {
    const std::string& path = options_.*format.path;
    if (!path.empty()) attempt([&] { files_.emplace_back(take(path)).render = format.render; });
  }
  if (!options_.log_file.empty()) attempt([&] { log_ = take(log_file_name(options_.log_file)); });
}

Outputs::File Outputs::open_file(const std::string& path) {
  // Opening these anew would empty a file that the shell redirected them to.
  const int standard = path == "-" || path == "/dev/stdout" ? STDOUT_FILENO
                       : path == "/dev/stderr"              ? STDERR_FILENO
                                                            : -1;
  if (standard < 0 && looks_precious(path)) {
    throw std::runtime_error(fmt::format("{} is a source or a program, and a report would overwrite it", path));
  }
  File file{path,
            Descriptor(standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 3)
                                     : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666))};
  if (!file.descriptor) throw std::runtime_error(cannot_write(path));
  struct stat status{};
  file.is_rewritable = standard < 0 && fstat(file.descriptor.get(), &status) == 0 && S_ISREG(status.st_mode);
  return file;
}

int Outputs::deliver(Report report) {
  if (report.processes > 0 || !report.entries.empty()) suppress(report, suppressions_);
  if (options_.warnings_are_errors) {
    for (Entry& entry : report.entries) entry.finding.severity = Severity::error;
    report.dropped_errors += std::exchange(report.dropped_warnings, 0);
  }
  if (options_.prints_patch) {
    const Patch patch = patch_for(report);
    report.notes.insert(report.notes.end(), patch.notes.begin(), patch.notes.end());
    if (!write_all(STDOUT_FILENO, patch.text)) report.failures.push_back(cannot_write("the patch to stdout"));
  }
  write_files(report);
  const size_t failures = report.failures.size();
  write_text(report);
  if (report.failures.size() != failures) write_files(report);

  switch (outcome_of(report)) {
    case Outcome::not_checked: return exit_not_checked;
    case Outcome::timeout: return exit_timeout;
    case Outcome::errors:
      if (options_.error_status != 0) return options_.error_status;
      return report.program_exit.value_or(report.runs.empty() ? exit_errors : 0);
    case Outcome::incomplete: return report.program_exit.value_or(0) != 0 ? *report.program_exit : exit_not_checked;
    case Outcome::failed: return exit_errors;
    case Outcome::no_kernel:
    case Outcome::clean: break;
  }
  return report.program_exit.value_or(0);
}

// A file that fails changes the outcome, so the others are written again. None is left half written.
void Outputs::write_files(Report& report) {
  for (size_t i = 0; i < files_.size();) {
    const File& file = files_[i];
    const auto empty_it = [&] { return !file.is_rewritable || ftruncate(file.descriptor.get(), 0) == 0; };
    const bool failed = !empty_it() || !write_all(file.descriptor.get(), file.render(report));
    if (failed) {
      report.failures.push_back(cannot_write(file.path));
      empty_it();
    }
    if (failed || !file.is_rewritable) {
      files_.erase(files_.begin() + i);
    } else {
      ++i;
    }
    if (failed) i = 0;
  }
}

void Outputs::write_text(Report& report) {
  TerminalStyle style{
      .quiet = options_.quiet, .print_limit = options_.print_limit, .like_gcc = options_.format == "gcc"};
  if (log_.descriptor) {
    TerminalStyle log_style = style;
    log_style.sanitizer_log = true;
    if (write_all(log_.descriptor.get(), render_terminal(report, log_style))) return;
    report.failures.push_back(cannot_write(log_.path));
  }
  style.colour = !style.like_gcc && wants_colour(options_.colour);
  // A reader that has gone, as `head` does, has lost nothing that it wanted.
  if (!write_all(STDERR_FILENO, render_terminal(report, style)) && errno != EPIPE && errno != EBADF) {
    report.failures.push_back(cannot_write("the report to stderr"));
  }
}

std::string log_file_name(std::string_view pattern) {
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view rest = pattern.substr(i);
    if (rest.starts_with("%q{") && contains(rest, "}")) {
      name += environment_value(std::string(rest.substr(3, rest.find('}') - 3)).c_str());
      i += rest.find('}');
    } else if (rest.starts_with("%p") || rest.starts_with("%%")) {
      name += pattern[++i] == 'p' ? std::to_string(getpid()) : "%";
    } else {
      name += pattern[i];
    }
  }
  return name;
}

}  // namespace warpgrind
