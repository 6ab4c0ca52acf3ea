#include <fmt/core.h>

#include "cli/commands.h"
#include "report/lessons.h"
#include "report/report.h"
#include "support/text.h"

namespace warpgrind {

int explain_command(const Words& arguments) {
  if (arguments.empty() || arguments[0] == "--help" || arguments[0] == "-h") {
    print("`warpgrind explain KIND` gives a short lesson on one of these:\n\n");
    for (const Kind kind : all_kinds()) print(fmt::format("{:24}{}\n", name_of(kind), lesson_on(kind).gist));
    print("\nIt also explains the gaps that a report names, where something was not checked:\n\n");
    for (const GapFacts& gap : all_gaps()) print(fmt::format("{}\n", gap.name));
    return 0;
  }
  for (const std::string& name : arguments) {
    if (const GapFacts* gap = gap_named(name)) {
      const bool is_exemption = gap->sort == GapFacts::Sort::exemption;
      print(fmt::format("gap[{}]: {}\n{}", gap->name, gap->description,
                        is_exemption ? "This is an exemption; `--no-exemptions` turns them all off.\n" : ""));
      continue;
    }
    const std::optional<Kind> kind = kind_named(replaced(name, "_", "-"));
    if (!kind)
      throw std::runtime_error(fmt::format("`{}` is no kind of finding; `warpgrind explain` lists them", name));
    print(fmt::format("{}[{}]\n\n{}", name_of(usual_severity(*kind)), name_of(*kind), lesson_on(*kind).text));
  }
  return 0;
}

}  // namespace warpgrind
