// Code and data on the wrong side of the line between host and device.
#include <fmt/core.h>

#include <algorithm>

#include "source/errors/cause.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

std::vector<Related> definition_of(const std::string& name, std::string_view remark, const Evidence& evidence) {
  const Symbol* function = evidence.function_named(name);
  if (function == nullptr) return {};
  return {{fmt::format("`{}` is {} here{}", name, function->end_line > 0 ? "defined" : "declared", remark),
           {function->place}}};
}

bool is_launch_of_non_kernel(const Diagnostic& error) { return contains(error.message, "call cannot be configured"); }

// The last word before the `<` of a launch, which the caret precedes where the name is qualified.
std::string launched_name(const Diagnostic& error) {
  const std::string_view call = std::string_view(error.excerpt).substr(std::min(error.caret, error.excerpt.size()));
  return plain_name(call.substr(0, call.find('<')));
}

Cause not_a_kernel(const std::string& name, const Evidence& evidence) {
  const Symbol* function = evidence.function_named(name);
  const bool is_device_function = function != nullptr && function->role == Symbol::Role::device_function;
  return {"launched " + name, fmt::format("`{}` is launched as a kernel but is not declared `__global__`", name),
          "only a `__global__` function can be launched",
          is_device_function ? fmt::format("declare `{}` `__global__` in place of `__device__`", name)
                             : fmt::format("put `__global__` before the declaration of `{}`", name),
          definition_of(name, ", without `__global__`", evidence)};
}

}  // namespace

std::optional<Cause> launch_of_non_kernel(const Error& error, const Evidence& evidence) {
  // A kernel without its `__global__` also calls device functions from the host, or is called as one.
  for (const Diagnostic& launch : evidence.errors) {
    if (!is_launch_of_non_kernel(launch) || launch.stack.empty()) continue;
    const std::string name = launched_name(launch);
    const bool is_consequence = error.says("calling a __device__ function") &&
                                (plain_name(error.quoted(0)) == name || plain_name(error.quoted(1)) == name);
    const Symbol* around = evidence.function_around(error.place);
    const bool needs_device = around != nullptr && around->name == name && error.says("inside a host function");
    if (launch.lines[0] != error.lines[0] && !is_consequence && !needs_device) continue;
    Cause cause = not_a_kernel(name, evidence);
    cause.place = evidence.at_word(launch.stack.front(), name);
    return cause;
  }
  return std::nullopt;
}

std::optional<Cause> kernel_called_plainly(const Error& error, const Evidence& evidence) {
  if (!error.says("__global__ function call must be configured")) return std::nullopt;
  const std::string name(error.token());
  return Cause{"unconfigured " + name, fmt::format("kernel `{}` is called like an ordinary function", name),
               "no grid and block size are given", fmt::format("launch it: `{}<<<blocks, threads>>>(...)`", name),
               definition_of(name, "", evidence)};
}

std::optional<Cause> launch_with_two_brackets(const Error& error, const Evidence& evidence) {
  const std::string code = with_joined_launches(std::string(evidence.code_at(error.place)));
  const size_t at = code.find("<<");
  if (at == std::string::npos || contains(code, "<<<")) return std::nullopt;
  const std::string_view before = trimmed(std::string_view(code).substr(0, at));
  const Symbol* kernel = evidence.first_symbol(Symbol::Role::kernel, word_before(before, before.size()));
  if (kernel == nullptr || !before.ends_with(kernel->name)) return std::nullopt;
  return Cause{fmt::format("brackets {}:{}", error.place.file, error.place.line),
               "a launch takes three angle brackets on each side",
               "two make a shift",
               fmt::format("write `{}<<<blocks, threads>>>(...)`", kernel->name),
               {},
               evidence.at_word(error.place, kernel->name)};
}

std::optional<Cause> kernel_with_result(const Error& error, const Evidence& /*evidence*/) {
  if (!error.says("__global__ function must have a void return type")) return std::nullopt;
  return Cause{error.lines[0], "a kernel cannot return a value", "its return type must be `void`",
               "write the result through a pointer to device memory, and copy it back"};
}

std::optional<Cause> host_code_on_device(const Error& error, const Evidence& evidence) {
  const std::string name = plain_name(error.quoted());
  const bool is_call = error.message.starts_with("calling a __host__ function");
  if (!is_call && !error.says("is undefined in device code")) return std::nullopt;
  const Symbol* function = evidence.function_named(name);
  // A library's class brings an error for each of its members.
  const bool is_library = function == nullptr && contains(error.quoted(), "std::");
  const std::string key = "host " + (is_library ? std::to_string(error.place.line) : name);
  if (!is_call) {
    return Cause{
        key,         fmt::format("device code uses `{}`, which exists only on the host", name),
        "used here", "pass it to the kernel as an argument, or declare it `__device__`, `__constant__` or `constexpr`",
        {},          evidence.at_word(error.place, name)};
  }
  std::string help = "call it in host code and pass the result to the kernel";
  if (function != nullptr || (evidence.outline.empty() && !is_library)) {
    help = fmt::format("declare `{}` `__host__ __device__`, so that it is compiled for both", name);
  } else if (name == "rand" || name == "srand") {
    help = "draw random numbers on the device with `curand_uniform` from `<curand_kernel.h>`";
  } else if (contains(error.quoted(), "ostream")) {
    help = "print from the device with `printf`";
  } else if (is_library) {
    help = "the standard library runs on the host only: pass plain pointers, or use `cuda::std::` or Thrust";
  }
  return Cause{key,
               fmt::format("device code calls host function `{}`", name),
               fmt::format("`{}` runs on the device", plain_name(error.quoted(1))),
               help,
               definition_of(name, ", for the host only", evidence),
               evidence.at_word(error.place, name)};
}

std::optional<Cause> device_code_on_host(const Error& error, const Evidence& evidence) {
  if (!error.message.starts_with("calling a __device__ function")) return std::nullopt;
  const std::string name = plain_name(error.quoted());
  const std::string caller = plain_name(error.quoted(1));
  const bool is_users = evidence.function_named(name) != nullptr || (evidence.outline.empty() && name[0] != '_');
  return Cause{"device " + (is_users ? name : caller), fmt::format("host code calls device function `{}`", name),
               fmt::format("`{}` runs on the host", caller),
               is_users           ? fmt::format("declare `{}` `__host__ __device__`, or call it from a kernel", name)
               : caller == "main" ? "call it from a kernel"
                                  : fmt::format("declare `{}` `__global__` or `__device__`", caller),
               definition_of(name, ", for the device only", evidence)};
}

std::optional<Cause> shared_array_of_runtime_size(const Error& error, const Evidence& evidence) {
  const std::string_view code = evidence.code_at(error.place);
  const size_t shared = find_word(code, "__shared__");
  const size_t open = code.find('[', shared);
  const size_t close = code.find(']', open);
  if ((!error.says("variable length array") && !error.says("must have a constant value")) ||
      close == std::string::npos) {
    return std::nullopt;
  }
  const std::string_view declarator = trimmed(code.substr(shared + 10, open - shared - 10));
  const size_t split_at = declarator.find_last_of(" *") + 1;
  const std::string_view name = declarator.substr(split_at);
  std::string count;
  for (size_t at = open; at < code.size() && code[at] == '[' && contains(code.substr(at), "]");
       at = code.find(']', at) + 1) {
    const std::string_view bound = code.substr(at + 1, code.find(']', at) - at - 1);
    count +=
        bound.find_first_of("+-") == std::string::npos ? fmt::format("{} * ", bound) : fmt::format("({}) * ", bound);
  }
  return Cause{fmt::format("shared {}:{}", error.place.file, error.place.line),
               fmt::format("`__shared__` array `{}` has a size that is known only at run time", name),
               "its size must be a constant",
               fmt::format("use a constant, or declare `extern __shared__ {}[];` and pass its size in bytes as the "
                           "launch's third value: `<<<blocks, threads, {}sizeof({})>>>`",
                           declarator, count, trimmed(declarator.substr(0, split_at))),
               {},
               evidence.at_word(error.place, name)};
}

std::optional<Cause> constant_array_too_large(const Error& error, const Evidence& evidence) {
  const Symbol* array = evidence.first_symbol(Symbol::Role::oversized_constant_array);
  if (!error.says("too much global constant data") || array == nullptr) return std::nullopt;
  return Cause{"too much constant",
               "the source declares more than 64 KiB of `__constant__` data",
               fmt::format("`{}` goes past the limit", array->name),
               "declare the large arrays `__device__`, or allocate them with `cudaMalloc`",
               {},
               array->place};
}

std::optional<Cause> shared_array_too_large(const Error& error, const Evidence& evidence) {
  const Symbol* array = evidence.first_symbol(Symbol::Role::oversized_shared_array);
  if (!error.says("uses too much shared data") || array == nullptr) return std::nullopt;
  return Cause{"too much shared",
               fmt::format("kernel `{}` declares more than 48 KiB of `__shared__` arrays", plain_name(error.quoted())),
               fmt::format("`{}` goes past the limit", array->name),
               "use smaller tiles, or an `extern __shared__` array after raising "
               "`cudaFuncAttributeMaxDynamicSharedMemorySize` with `cudaFuncSetAttribute`",
               {},
               array->place};
}

}  // namespace warpgrind::source
