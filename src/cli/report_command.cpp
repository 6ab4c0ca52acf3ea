#include <fmt/core.h>

#include <cstring>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "report/json.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// A report that is missing or damaged, as after a killed job, stands for a run that was not checked.
Report read_report(const std::string& path) {
  try {
    const std::optional<std::string> text = read_file(path);
    if (!text) throw std::runtime_error(std::strerror(errno));
    return parse_json(text_of_file(*text));
  } catch (const std::runtime_error& error) {
    return {.failures = {fmt::format("cannot read {}: {}", path, error.what())}};
  }
}

}  // namespace

int report_command(const Words& arguments) {
  Options options;
  parse_options(Verb::report, arguments, options);
  if (!options.help.empty()) return print(options.help), 0;

  Report merged;
  Words paths;
  for (const std::string& path : options.subject) add_once(paths, path);
  for (const std::string& path : paths) {
    if (const std::string real = real_path(path); !real.empty() && real == real_path(options.output.json)) {
      throw std::runtime_error(path + " is one of the reports to merge, and `--json` would overwrite it");
    }
    // Submissions tend to share one program name, so a run is named after its report.
    merge_into(merged, path.ends_with(".json") ? path.substr(0, path.rfind('.')) : path, read_report(path));
  }
  Outputs outputs(options.output, merged);
  return outputs.deliver(std::move(merged));
}

}  // namespace warpgrind
