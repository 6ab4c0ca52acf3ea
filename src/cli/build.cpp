#include "cli/build.h"

#include "cli/nvcc_steps.h"
#include "finding/files.h"
#include "finding/text.h"

namespace warpgrind {
namespace {

// Every nvcc command line of a checked build runs here.
Finished run_nvcc(const BuildRequest& request, const NvccStep& step) {
  Command command{.words = {request.nvcc}, .environment = {"TMPDIR=" + request.scratch}};
  command.words.insert(command.words.end(), step.arguments.begin(), step.arguments.end());
  return run_tool(command);
}

void add_dependencies(Build& result, const NvccStep& step) {
  if (step.sources.empty() || !result.dependencies) return;
  const std::optional<std::string> rule = read_file(step.dependency_file);
  if (!rule) return result.dependencies.reset();
  for (std::string& path : parse_dependencies(*rule)) result.dependencies->push_back(std::move(path));
}

}  // namespace

Build build(const BuildRequest& request) {
  Build result{.dependencies = Words()};
  for (const NvccStep& step : plan_steps(request.line, request.mode, request.scratch)) {
    if (result.status != 0 && step.purpose != NvccStep::Purpose::compile) break;
    const Finished finished = run_nvcc(request, step);
    // The device linker remarks on every host library that it passes over.
    if (finished.status != 0 || step.purpose != NvccStep::Purpose::device_link)
      result.compiler_output += finished.errors;
    result.standard_output += finished.output;
    if (finished.status != 0) result.status = finished.status;
    add_dependencies(result, step);
  }
  if (result.status == 0) return result;
  for (const std::string_view trouble :
       {"No space left on device", "Disk quota exceeded", "Killed signal terminated"}) {
    if (contains(result.compiler_output, trouble))
      throw std::runtime_error("nvcc could not work:\n" + result.compiler_output);
  }
  result.findings.push_back(
      {.kind = Kind::compile_error, .message = "the program does not compile", .notes = {result.compiler_output}});
  return result;
}

Words parse_dependencies(std::string_view rule) {
  Words paths = {""};
  for (size_t i = std::min(rule.find(':'), rule.size()) + 1; i < rule.size(); ++i) {
    const bool is_escaped = rule.substr(i, 2) == "\\ " || rule.substr(i, 2) == "\\#" || rule.substr(i, 2) == "$$";
    if (is_escaped || !contains(" \t\n\\", rule.substr(i, 1))) {
      paths.back() += rule[is_escaped ? ++i : i];
    } else if (!paths.back().empty()) {
      paths.emplace_back();
    }
  }
  if (paths.back().empty()) paths.pop_back();
  return paths;
}

}  // namespace warpgrind
