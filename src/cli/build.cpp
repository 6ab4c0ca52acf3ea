#include "cli/build.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cli/architectures.h"
#include "cli/assembler_limits.h"
#include "cli/installation.h"
#include "cli/make_rules.h"
#include "cli/nvcc_steps.h"
#include "cli/source_checks.h"
#include "cli/staging.h"
#include "source/errors/explain.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/exit_status.h"
#include "wire/wire.h"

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

// Gives the files that the steps were to write.
Words run_steps(const BuildRequest& request, const Staging& staging, const NvccLine& line, Build& result) {
  Words outputs;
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
    outputs.insert(outputs.end(), step.outputs.begin(), step.outputs.end());
  }
  return outputs;
}

bool is_plain_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool needs_assembler(const NvccLine& line, const source::Outline& outline, const Words& outputs) {
  const auto is_doubt = [&](const source::Symbol& symbol) {
    const bool may_be_linked = line.relocatable && symbol.role == source::Symbol::Role::undefined_device_call;
    return symbol.needs_assembler() && !may_be_linked;
  };
  const auto is_too_large = [&](const std::string& path) {
    const bool is_object = line.goal == NvccLine::Goal::objects || path.ends_with(".o");
    return is_object && is_plain_file(path) && may_exceed_assembler_limits(read_file(path).value_or(""));
  };
  return std::ranges::any_of(outline, is_doubt) || std::ranges::any_of(outputs, is_too_large);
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

void add_source_results(const SourceResults& source, Build& result) {
  result.findings = source.findings;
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

Build conclude(const BuildRequest& request, const Staging& staging, const SourceResults& source, Build result) {
  result.notes = staging.notes();
  if (auto note = note_on_architecture(request.line)) result.notes.push_back(std::move(*note));
  if (!request.line.sources().empty() && !can_fill_variables(host_compiler_of(request.line)))
    result.checks_skipped.emplace_back("host pointers that were never assigned (that takes GCC 12 or Clang 8)");
  add_source_results(source, result);

  if (result.status != 0) explain_failure(source.outline, result);
  for (Finding& finding : source::explain_compile_warnings(result.compiler_output, source.outline)) {
    result.findings.push_back(std::move(finding));
  }
  for (Finding& finding : result.findings) finding = with_absolute_paths(std::move(finding));
  return result;
}

}  // namespace

Finished run_nvcc(const BuildRequest& request, const NvccStep& step) {
  Command command = nvcc_with(request.nvcc, step.arguments);
  command.environment.push_back("TMPDIR=" + request.scratch);
  return run_tool(command);
}

Build build(const BuildRequest& request) {
  NvccLine line = request.line;
  const bool is_checked = line.goal != NvccLine::Goal::other;
  if (is_checked && !line.refusal.empty()) throw std::runtime_error(line.refusal);
  std::optional<SourceChecks> checks;
  if (is_checked && !line.only_preprocesses && !line.sources().empty())
    checks.emplace(request.nvcc, line, request.scratch);

  const std::optional<WantedRule> rule = take_wanted_rule(line);
  if (is_checked) line.options.insert(line.options.end(), {"-include", library_folder() + "/checked_build.h"});
  const Staging staging(std::move(line), request.scratch);
  line = staging.line();
  if (const BuiltFor target = checked_architecture(line); target.is_named)
    line.options.insert(line.options.end(), {"-D", fmt::format("WARPGRIND_BUILT_FOR={}", target.number())});

  SourceResults source;
  if (checks && request.source_results_go == BuildRequest::SourceResultsGo::into_objects) {
    source = checks->finish();
    checks.reset();
    Build carried;
    add_source_results(source, carried);
    std::ranges::move(carrying_options(carried, request.scratch), std::back_inserter(line.options));
  }
  Build result{.dependencies = Words()};
  const Words outputs = run_steps(request, staging, line, result);
  if (checks) source = checks->finish();
  if (result.status == 0 && needs_assembler(line, source.outline, outputs)) {
    run_assembler(request, staging, result);
    // Otherwise the next `make` would take them for done.
    for (const std::string& path : outputs) {
      if (result.status != 0 && is_plain_file(path)) unlink(path.c_str());
    }
  }
  staging.deliver();
  if (rule && result.status == 0 && result.dependencies) write_rule(*rule, *result.dependencies);
  if (std::ranges::count(line.options, "-MMD") > 0) result.dependencies.reset();
  return conclude(request, staging, source, std::move(result));
}

Build check_host_sources(const BuildRequest& request) {
  Build result;
  add_source_results(SourceChecks(request.nvcc, request.line, request.scratch).finish(), result);
  return result;
}

Build lint(BuildRequest request) {
  const SourceResults source = SourceChecks(request.nvcc, request.line, request.scratch).finish();
  if (!source.failure.empty()) throw std::runtime_error("the source checks cannot run: " + source.failure);
  // A missing flag is no fault of the source.
  NvccLine& line = request.line;
  line.goal = NvccLine::Goal::program;
  take_wanted_rule(line);
  std::erase_if(line.options, [](const std::string& word) { return word == "-c" || word == "-dc" || word == "-MMD"; });
  line.options.insert(line.options.end(),
                      {"-c", "-odir", request.scratch, "--extended-lambda", "--expt-relaxed-constexpr"});
  line.options.emplace_back("-rdc=true");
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
  return conclude(request, staging, source, std::move(result));
}

std::string encode_remarks(const Build& result) {
  std::string records;
  for (const Finding& finding : result.findings) records += encode(finding);
  for (const std::string& check : result.checks_skipped) records += encode(SkippedCheck{check});
  for (const std::string& note : result.notes) records += encode(Remark{note});
  return records;
}

Build take_remarks(std::string_view& records) {
  Build result;
  while (std::optional<Record> record = take_record(records)) {
    if (auto* finding = std::get_if<Finding>(&*record)) result.findings.push_back(std::move(*finding));
    if (auto* skipped = std::get_if<SkippedCheck>(&*record)) result.checks_skipped.push_back(skipped->text);
    if (auto* remark = std::get_if<Remark>(&*record)) result.notes.push_back(remark->text);
  }
  return result;
}

// The assembler reads the file, so that no dependency rule comes to name it.
Words carrying_options(const Build& result, const std::string& scratch) {
  const std::string records = encode_remarks(result);
  if (records.empty()) return {};
  const std::string folder = scratch + "/carried";
  mkdir(folder.c_str(), 0700);
  if (!write_file(folder + "/warpgrind-remarks", records)) throw std::runtime_error("cannot write to " + folder);
  return {"-I", folder, "-D", "WARPGRIND_CARRIES_REMARKS"};
}

}  // namespace warpgrind
