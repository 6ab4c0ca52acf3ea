// Host code that names a `__device__` variable gets a separate variable in host memory, so nothing faults.
#include <fmt/core.h>

#include <algorithm>

#include "finding/text.h"
#include "source/errors/cause.h"
#include "source/errors/explain.h"
#include "source/scan.h"

namespace warpgrind::source {
namespace {

// nvcc warns of `__host__ __device__` functions and lambdas too, which may well run on the device alone.
bool is_host_only(const Frame& place, const Symbol& function, const Evidence& evidence) {
  for (Frame line = function.place; line.line <= place.line; ++line.line) {
    if (find_word(evidence.code_at(line), "__device__") != std::string::npos) return false;
  }
  return function.role == Symbol::Role::host_function;
}

}  // namespace

std::vector<Finding> explain_compile_warnings(std::string_view output, const Outline& outline) {
  const std::vector<Diagnostic> warnings = parse_warnings(output);
  const Evidence evidence(warnings, outline);
  std::vector<Finding> findings;
  for (const Diagnostic& warning : warnings) {
    const bool writes = warning.message.ends_with("cannot be directly written in a host function");
    if (!writes && !warning.message.ends_with("cannot be directly read in a host function")) continue;
    const Symbol* function = warning.stack.empty() ? nullptr : evidence.function_around(warning.stack.front());
    if (function == nullptr || !is_host_only(warning.stack.front(), *function, evidence)) continue;
    const std::string name = plain_name(warning.quoted());
    Frame place = evidence.at_word(warning.stack.front(), name);
    place.function = function->name;
    const Finding finding{
        .kind = Kind::device_pointer_on_host,
        .severity = Severity::warning,
        .message = fmt::format("host code {} `{}`, which lives on the device", writes ? "writes" : "reads", name),
        .label = "on the host, this name stands for a separate variable that kernels never see",
        .stack = {place},
        .help = writes ? fmt::format("upload the value with `cudaMemcpyToSymbol({}, &value, sizeof value)`", name)
                       : fmt::format("fetch the value with `cudaMemcpyFromSymbol(&value, {}, sizeof value)`", name)};
    if (std::ranges::find(findings, finding) == findings.end()) findings.push_back(finding);
  }
  return findings;
}

}  // namespace warpgrind::source
