#include "cli/manual.h"

#include <fmt/core.h>

#include <utility>

#include "cli/options.h"
#include "report/lessons.h"
#include "report/report.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr std::string_view opening = R"(.SH NAME
warpgrind \- run a CUDA program, with or without a GPU, and say what is wrong with it
.SH SYNOPSIS
.B warpgrind run
[OPTIONS] SOURCE... [COMPILER FLAGS] [\-\- ARGUMENTS]
.br
.B warpgrind run
[OPTIONS] COMMAND [ARGUMENTS]
.SH DESCRIPTION
One run finds memory errors, races, barrier and stream mistakes, unset values and misuse of the API.
The program keeps stdin and stdout, and the report goes to stderr.
)";

constexpr std::string_view closing = R"(.SH EXIT STATUS
125 where something could not be checked, 124 where time ran out, 1 where errors were found,
and otherwise the program's own.
.SH ENVIRONMENT
.TP
.B WARPGRIND_NVCC
The nvcc to use.
.TP
.B WARPGRIND_CACHE
The folder for compiled programs.
.SH SEE ALSO
.B warpgrind explain KIND
gives a short lesson on a kind of finding.
)";

// As one line of text, whatever it starts with.
std::string roff(std::string_view text) {
  return "\\&" + replaced(replaced(replaced(std::string(text), "\\", "\\e"), "-", "\\-"), "\n", " ");
}

std::string item(std::string_view term, std::string_view rest, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(term), roff(rest), roff(text));
}

}  // namespace

std::string manual_page(std::span<const Subcommand> subcommands) {
  std::string page = fmt::format(".TH WARPGRIND 1 \"\" \"warpgrind {}\"\n{}.SH COMMANDS\n", tool_version(), opening);
  for (const Subcommand& subcommand : subcommands)
    page += item(subcommand.name, subcommand.arguments, subcommand.purpose);
  page += ".SH OPTIONS\nThese are the options of run; lint and report take those under Reports.\n";
  std::string group;
  for (const OptionText& option : options_of(Verb::run)) {
    if (std::exchange(group, option.group) != option.group) page += fmt::format(".SS {}\n", roff(group));
    page += item(option.short_name.empty() ? option.name : option.short_name + ", " + option.name, option.value,
                 option.help);
  }
  page += ".SH KINDS OF FINDING\n";
  for (const Kind kind : all_kinds()) page += item(name_of(kind), "", lesson_on(kind).gist);
  return page + std::string(closing);
}

}  // namespace warpgrind
