#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/manual.h"
#include "report/report.h"
#include "support/characters.h"
#include "support/files.h"
#include "wire/exit_status.h"

namespace warpgrind {
namespace {

int completion_command(const Words& arguments);

int manual_command(const Words& arguments);

constexpr std::array subcommands = {
    Subcommand{"run", run_command, "[OPTIONS] SOURCE...|COMMAND", "Run a program and report its mistakes"},
    Subcommand{"profile", profile_command, "[OPTIONS] SOURCE...|COMMAND",
               "Count what each line costs, and say what to change"},
    Subcommand{"lint", lint_command, "[OPTIONS] SOURCE...", "Check the source alone, without running it"},
    Subcommand{"explain", explain_command, "[KIND]", "A short lesson on a kind of finding"},
    Subcommand{"nvcc", nvcc_command, "ARGUMENTS", "nvcc, building for checking; for Makefiles"},
    Subcommand{"c++", cxx_command, "ARGUMENTS", "g++, likewise"},
    Subcommand{"launch", launch_command, "COMPILER ARGUMENTS", "Any compiler, likewise"},
    Subcommand{"cmake", cmake_command, "ARGUMENTS", "cmake, configuring an unchanged project for checking"},
    Subcommand{"meson", meson_command, "ARGUMENTS", "meson, likewise"},
    Subcommand{"report", report_command, "[OPTIONS] REPORT.json...", "Merge the reports of many runs"},
    Subcommand{"doctor", doctor_command, "", "Try the compiler, the toolkit and the GPU"},
    Subcommand{"completion", completion_command, "bash|zsh|fish", "Print a script for shell completion"},
    Subcommand{"manual", manual_command, "", "Print the man page, for `man -l -`"},
};

int completion_command(const Words& arguments) {
  Words names;
  for (const Subcommand& subcommand : subcommands) names.emplace_back(subcommand.name);
  print(completion_script(arguments.size() == 1 ? arguments[0] : "", names));
  return 0;
}

int manual_command(const Words& arguments) {
  if (!arguments.empty()) throw std::runtime_error("`warpgrind manual` takes no arguments");
  print(manual_page(subcommands));
  return 0;
}

std::string usage() {
  std::string text = "warpgrind runs a CUDA program, with or without a GPU, and says what is wrong with it.\n\n";
  for (const Subcommand& subcommand : subcommands) {
    text += fmt::format("  warpgrind {:34}{}\n", fmt::format("{} {}", subcommand.name, subcommand.arguments),
                        subcommand.purpose);
  }
  return text +
         "  warpgrind --version\n\nStart with `warpgrind run prog.cu`; `warpgrind run --help` lists the options.\n";
}

int dispatch(const Words& arguments) {
  if (arguments.empty()) return write_all(STDERR_FILENO, usage()), exit_not_checked;
  const std::string& first = arguments[0];
  if (first == "--help" || first == "-h" || first == "help") return print(usage()), 0;
  if (first == "--version" || first == "-V") return print(fmt::format("warpgrind {}\n", tool_version())), 0;
  const auto* found = std::ranges::find(subcommands, first, &Subcommand::name);
  // CTest, like people who are used to compute-sanitizer, gives no verb.
  return found == subcommands.end() ? run_command(arguments) : found->run({arguments.begin() + 1, arguments.end()});
}

// Our own crash must never pass for the program's, whose signal would become the same exit status.
void own_up_to_crashes() {
  const auto own_up = [](int) {
    write_all(STDERR_FILENO, "warpgrind: not checked: warpgrind itself crashed; this is not a fault of your program\n");
    _exit(exit_not_checked);
  };
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) signal(number, own_up);
}

// Otherwise a report file could get the number of a closed standard stream, and with it the program's output.
void occupy_standard_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace
}  // namespace warpgrind

int main(int count, char** words) {
  using namespace warpgrind;
  occupy_standard_streams();
  own_up_to_crashes();
  take_charge_of_children();
  try {
    return dispatch(Words(words + 1, words + count));
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, fmt::format("warpgrind: {}\n", printable(error.what())));
    return exit_not_checked;
  }
}
