#include "cli/build.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/installation.h"
#include "cli/newer_architecture.h"
#include "cli/nvcc_steps.h"
#include "cli/source_checks.h"
#include "cli/staging.h"
#include "source/errors/explain.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/exit_status.h"

namespace warpgrind {
namespace {

void add_dependencies(Build& result, const NvccStep& step, const Staging& staging) {
  if (step.sources.empty() || !result.dependencies) return;
  const std::optional<std::string> rule = read_file(step.dependency_file);
  if (!rule) return result.dependencies.reset();
  for (std::string& path : parse_dependencies(staging.restored_rule(*rule))) {
    result.dependencies->push_back(std::move(path));
  }
}

void run_steps(const BuildRequest& request, const Staging& staging, const NvccLine& line, Build& result) {
  for (NvccStep& step : plan_steps(line, request.mode, request.scratch)) {
    step.arguments = staging.with_plain_runtime_folder(std::move(step.arguments));
    if (result.status != 0 && step.purpose != NvccStep::Purpose::compile) break;
    const Finished finished = run_nvcc(request, step);
    // The device linker remarks on every host library that it passes over.
    if (finished.status != 0 || step.purpose != NvccStep::Purpose::device_link)
      result.compiler_output += staging.restored(finished.errors);
    result.standard_output += staging.restored(finished.output);
    if (finished.status != 0) result.status = finished.status;
    add_dependencies(result, step, staging);
  }
  staging.deliver();
}

// Only nvcc may call a program wrong, so what Clang suspects is put to it.
void run_assembler(const BuildRequest& request, const Staging& staging, Build& result) {
  for (const std::string& source : staging.line().cuda_sources()) {
    const Finished finished = run_nvcc(request, assembler_step(staging.line(), source, request.scratch));
    if (finished.status == 0) continue;
    result.status = finished.status;
    result.compiler_output += staging.restored(finished.errors);
  }
}

// Any architecture is replaced, which is worth a word where nvcc itself would refuse it.
void note_architecture(const NvccLine& line, Build& result) {
  constexpr long oldest_in_cuda_13 = 75;
  for (const std::string& value : line.goal == NvccLine::Goal::other ? Words() : line.architectures) {
    const long number = std::strtol(value.c_str() + value.find('_') + 1, nullptr, 10);
    if (number == 0 || number >= oldest_in_cuda_13) continue;
    return result.notes.push_back(
        fmt::format("the architecture `{}` was replaced with `{}`, which is what warpgrind runs; CUDA 13 refuses "
                    "anything below `sm_75`",
                    value, checked_architecture(line).virtual_name()));
  }
}

// Gives true where a failed build is no fault of the program's, and otherwise leaves the errors that are.
bool blame_architecture(const BuildRequest& request, const Staging& staging, Build& result) {
  const std::optional<std::string> architecture = newer_architecture(request.line);
  const auto errors = architecture ? errors_for(request, staging.line(), *architecture) : std::nullopt;
  if (!errors) return false;
  if (!errors->empty()) {
    result.compiler_output = staging.restored(*errors);
    return false;
  }
  const std::vector<Finding> refusals = source::explain_compile_errors(result.compiler_output, {});
  result.findings = {
      {.kind = Kind::unsupported,
       .message = fmt::format(
           "the program compiles for `sm_{}`, but not for compute capability {}, which is what warpgrind models",
           *architecture, checked_architecture(request.line).capability()),
       .label = "this needs the newer architecture",
       .stack = refusals.empty() ? Stack() : refusals.front().stack}};
  result.status = exit_not_checked;
  return true;
}

void add_source_results(SourceResults& source, Build& result) {
  result.findings = std::move(source.findings);
  if (!source.failure.empty()) {
    result.checks_skipped.emplace_back(source_checks_name);
    result.notes.push_back("the source checks did not run: " + source.failure);
  } else if (result.status == 0 && !source.partly_skipped.empty()) {
    result.checks_skipped.push_back(fmt::format("part of the {}", source_checks_name));
    result.notes.insert(result.notes.end(), source.partly_skipped.begin(), source.partly_skipped.end());
  }
}

void explain_failure(const source::Outline& outline, Build& result) {
  for (const std::string_view trouble :
       {"No space left on device", "Disk quota exceeded", "Killed signal terminated", "unsupported GNU version",
        "Failed to preprocess host compiler", "cannot find -lasan", "cannot find libasan",
        "libwarpgrind_cudart.so: undefined"}) {
    if (contains(result.compiler_output, trouble))
      throw std::runtime_error("nvcc could not work:\n" + result.compiler_output);
  }
  const std::vector<Finding> errors = source::explain_compile_errors(result.compiler_output, outline);
  result.findings.insert(result.findings.begin(), errors.begin(), errors.end());
}

Build conclude(const BuildRequest& request, const Staging& staging, SourceResults source, Build result) {
  result.notes = staging.notes();
  note_architecture(request.line, result);
  if (!request.line.sources().empty() && !can_fill_variables(host_compiler_of(request.line)))
    result.checks_skipped.emplace_back("host pointers that were never assigned (that takes GCC 12 or Clang 8)");
  add_source_results(source, result);
  if (result.status != 0 && blame_architecture(request, staging, result)) return result;
  if (result.status != 0) explain_failure(source.outline, result);
  for (Finding& finding : source::explain_compile_warnings(result.compiler_output, source.outline)) {
    result.findings.push_back(std::move(finding));
  }
  return result;
}

}  // namespace

Finished run_nvcc(const BuildRequest& request, const NvccStep& step) {
  Command command{.words = {request.nvcc}, .environment = {"TMPDIR=" + request.scratch}};
  command.words.insert(command.words.end(), step.arguments.begin(), step.arguments.end());
  return run_tool(command);
}

Build build(const BuildRequest& request) {
  std::optional<SourceChecks> checks;
  if (request.checks_source) checks.emplace(request.nvcc, request.line, request.scratch);
  const std::optional<std::string> newer = newer_architecture(request.line);
  NvccLine line = request.line;
  if (line.goal != NvccLine::Goal::other)
    line.options.insert(line.options.end(), {"-include", library_folder() + "/checked_build.h"});
  const Staging staging(std::move(line), request.scratch);
  line = staging.line();
  if (newer) line.options.insert(line.options.end(), {"-D", declaring_macro(request, staging, *newer)});
  Build result{.dependencies = Words()};
  run_steps(request, staging, line, result);
  SourceResults source = checks ? checks->finish() : SourceResults();
  const auto is_doubt = [&](const source::Symbol& symbol) {
    const bool may_be_linked = request.line.relocatable && symbol.role == source::Symbol::Role::undefined_device_call;
    return symbol.needs_assembler() && !may_be_linked;
  };
  if (result.status == 0 && std::ranges::any_of(source.outline, is_doubt)) run_assembler(request, staging, result);
  return conclude(request, staging, std::move(source), std::move(result));
}

Build lint(BuildRequest request) {
  SourceResults source = SourceChecks(request.nvcc, request.line, request.scratch).finish();
  if (!source.failure.empty()) throw std::runtime_error("the source checks cannot run: " + source.failure);
  // A missing flag is no fault of the source.
  NvccLine& line = request.line;
  line.options.insert(line.options.end(),
                      {"-c", "-odir", request.scratch, "--extended-lambda", "--expt-relaxed-constexpr"});
  if (!line.relocatable) line.options.emplace_back("-rdc=true");
  line.goal = NvccLine::Goal::objects;
  line.output.clear();
  const Staging staging(line, request.scratch);
  Build result;
  // Clang reads CUDA's headers without the program's macros, so only nvcc can tell whether one of them breaks a header.
  const bool needs_nvcc = !source.partly_skipped.empty() || !line.values_of("-D").empty();
  // One at a time, since nvcc stops at the first source that fails.
  for (const std::string& input : needs_nvcc ? staging.line().inputs : Words()) {
    NvccLine single = staging.line();
    single.inputs = {input};
    run_steps(request, staging, single, result);
  }
  return conclude(request, staging, std::move(source), std::move(result));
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
