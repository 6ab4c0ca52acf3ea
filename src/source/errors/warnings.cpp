// Mistakes that nvcc only warns of, and that leave no trace when the program runs.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <regex>

#include "source/errors/cause.h"
#include "source/errors/explain.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

// nvcc warns of `__host__ __device__` functions and lambdas too, which may well run on the device alone.
bool is_host_only(const Frame& place, const Symbol& function, const Evidence& evidence) {
  for (Frame line = function.place; line.line <= place.line; ++line.line) {
    if (find_word(evidence.code_at(line), "__device__") != std::string::npos) return false;
  }
  return function.role == Symbol::Role::host_function;
}

// Host code that names a `__device__` variable gets a separate variable in host memory, so nothing faults.
std::optional<Finding> device_variable_on_host(const Diagnostic& warning, const Evidence& evidence) {
  const bool writes = warning.message.ends_with("cannot be directly written in a host function");
  if (!writes && !warning.message.ends_with("cannot be directly read in a host function")) return std::nullopt;
  const Symbol* function = evidence.function_around(warning.stack.front());
  if (function == nullptr || !is_host_only(warning.stack.front(), *function, evidence)) return std::nullopt;
  const std::string name = plain_name(warning.quoted());
  Frame place = evidence.at_word(warning.stack.front(), name);
  place.function = function->name;
  return Finding{
      .kind = Kind::device_pointer_on_host,
      .severity = Severity::warning,
      .message = fmt::format("host code {} `{}`, which lives on the device", writes ? "writes" : "reads", name),
      .label = "on the host, this name stands for a separate variable that kernels never see",
      .stack = {place},
      .help = writes ? fmt::format("upload the value with `cudaMemcpyToSymbol({}, &value, sizeof value)`", name)
                     : fmt::format("fetch the value with `cudaMemcpyFromSymbol(&value, {}, sizeof value)`", name)};
}

// Device code that is inlined goes on using such a variable as if it were alive.
std::optional<Finding> returned_local(const Diagnostic& warning, const Evidence& evidence) {
  const bool is_pointer = warning.message == "returning pointer to local variable";
  if (!is_pointer && warning.message != "returning reference to local variable") return std::nullopt;
  return Finding{
      .kind = Kind::use_after_free,
      .severity = Severity::warning,
      .message = fmt::format("a function returns a {} to its own local variable", is_pointer ? "pointer" : "reference"),
      .label = "the variable ends with the function",
      .stack = {evidence.at_word(warning.stack.front(), "return")},
      .help = "return the value itself, in a struct if it is an array, or let the caller pass the place for it"};
}

// `dim3 block = (16, 16)` and `<<<(4, 4), ...>>>` use the comma operator.
std::optional<Finding> dimensions_without_dim3(const Diagnostic& warning, const Evidence& evidence) {
  static const std::regex pattern(R"((dim3\s+\w+\s*=|<<<([^()<>]*,)?)\s*(\([^()]*,[^()]*\)))");
  Frame place = warning.stack.front();
  const std::string code(evidence.code_at(place).substr(0, 1000));
  std::smatch match;
  if (warning.message != "expression has no effect" || !std::regex_search(code, match, pattern)) return std::nullopt;
  place.column = match.position(3) + 1;
  return Finding{.kind = Kind::suspicious_size,
                 .message = fmt::format("`{}` is one number, not the dimensions of a launch", match.str(3)),
                 .label = "without `dim3`, a comma drops all but the last",
                 .stack = {place},
                 .help = fmt::format("write `dim3{}`", match.str(3))};
}

}  // namespace

std::vector<Finding> explain_compile_warnings(std::string_view output, const Outline& outline) {
  const std::vector<Diagnostic> warnings = parse_warnings(output);
  const Evidence evidence(warnings, outline);
  std::vector<Finding> findings;
  for (const Diagnostic& warning : warnings) {
    if (warning.stack.empty()) continue;
    for (const auto explain : {device_variable_on_host, returned_local, dimensions_without_dim3}) {
      const std::optional<Finding> finding = explain(warning, evidence);
      if (finding && std::ranges::find(findings, *finding) == findings.end()) findings.push_back(*finding);
    }
  }
  return findings;
}

}  // namespace warpgrind::source
