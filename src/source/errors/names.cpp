// Names that the compiler does not know at the place where they are used.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <utility>

#include "source/errors/cause.h"
#include "source/errors/headers.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

using Role = Symbol::Role;

// Levenshtein's, blind to letter case, underscores and one swap.
size_t distance(std::string a, std::string b) {
  std::erase(a, '_');
  std::erase(b, '_');
  // Two letters that have changed places are the commonest slip of all.
  if (const size_t at = std::ranges::mismatch(a, b).in1 - a.begin(); a.size() > 3 && at + 1 < a.size()) {
    std::string swapped = a;
    std::swap(swapped[at], swapped[at + 1]);
    if (swapped == b) return 0;
  }
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + static_cast<size_t>(std::tolower(c) != std::tolower(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::optional<std::string> nearest(const std::string& name, const std::set<std::string>& known, size_t limit) {
  const auto best = std::ranges::min_element(known, {}, [&](const std::string& k) { return distance(name, k); });
  if (best == known.end() || *best == name || distance(name, *best) > limit) return std::nullopt;
  return *best;
}

Related declared(const Symbol& symbol) { return {fmt::format("`{}` is declared here", symbol.name), {symbol.place}}; }

bool is_variable_of(const Symbol& symbol, const Symbol* function) {
  return symbol.role == Role::local_variable && function != nullptr && same_file(symbol.place, function->place) &&
         function->place.line <= symbol.place.line && symbol.place.line <= function->end_line;
}

Cause block_ended(const Symbol& variable, const Evidence& evidence) {
  const Frame end = {variable.place.function, variable.place.file, variable.end_line, variable.end_column};
  std::set<std::string> names;
  for (const Symbol& other : evidence.outline) {
    const auto is_missed = [&](const Diagnostic& error) { return error.quoted() == other.name; };
    if (other.role == Role::local_variable && other.end_line == end.line && other.end_column == end.column &&
        same_file(other.place, end) && std::ranges::any_of(evidence.errors, is_missed)) {
      names.insert(other.name);
    }
  }
  const bool is_alone = names.size() <= 1;
  return {
      fmt::format("block {}:{}:{}", end.file, end.line, end.column),
      is_alone ? fmt::format("`{}` is used after the block that declares it has ended", variable.name)
               : fmt::format("`{}` and {} are used after the block that declares them has ended", variable.name,
                             counted(names.size() - 1, "other variable")),
      fmt::format("`{}` no longer exists here", variable.name),
      fmt::format("declare `{}` before that block, or let the block end after the last use", fmt::join(names, "`, `")),
      {declared(variable), {"the block ends here, and its variables with it", {end}}}};
}

Cause declared_too_late(const Symbol& symbol) {
  return {"late " + symbol.name,
          fmt::format("`{}` is used before it is declared", symbol.name),
          "not known yet here",
          symbol.is_function() ? "move its definition above this use, or declare it there"
                               : "move its declaration above this use",
          {declared(symbol)}};
}

}  // namespace

std::optional<Cause> variable_out_of_scope(const Error& error, const Evidence& evidence) {
  if (error.undefined.empty() || error.says("member")) return std::nullopt;
  const Symbol* function = evidence.function_around(error.place);
  const Symbol *ended = nullptr, *later = nullptr, *elsewhere = nullptr;
  for (const Symbol& symbol : evidence.outline) {
    if (symbol.name != error.undefined || symbol.needs_assembler()) continue;
    if (symbol.is_function()) {
      if (same_file(symbol.place, error.place) && symbol.place.line > error.place.line) later = &symbol;
    } else if (!is_variable_of(symbol, function)) {
      elsewhere = &symbol;
    } else if (std::pair(symbol.end_line, symbol.end_column) < std::pair(error.place.line, error.place.column)) {
      ended = &symbol;
    } else if (symbol.place.line > error.place.line && later == nullptr) {
      later = &symbol;
    }
  }
  if (ended != nullptr) return block_ended(*ended, evidence);
  if (later != nullptr) return declared_too_late(*later);
  // Short names such as `i` recur by chance.
  if (elsewhere == nullptr || function == nullptr || elsewhere->place.function == function->name ||
      error.undefined.size() < 3)
    return std::nullopt;
  return Cause{"foreign " + error.place.file + function->name + ' ' + error.undefined,
               fmt::format("`{}` is a variable of `{}`, which `{}` cannot see", error.undefined,
                           elsewhere->place.function, function->name),
               "not known here",
               fmt::format("pass it to `{}` as an argument, or declare one there", function->name),
               {declared(*elsewhere)}};
}

std::optional<Cause> unknown_kernel(const Error& error, const Evidence& evidence) {
  const std::string code = with_joined_launches(std::string(evidence.code_at(error.place)));
  const size_t at = find_word(code, error.undefined);
  const size_t launch = code.find("<<<", at);
  if (at == std::string::npos || launch == std::string::npos || code.find_first_of(";(", at) < launch) {
    return std::nullopt;
  }
  const size_t next = code.find_first_not_of(" \t", at + error.undefined.size());
  if (code[next] != '<') return std::nullopt;
  if (const Symbol* same = evidence.function_named(error.undefined)) {
    return same->place.line > error.place.line ? std::optional(declared_too_late(*same)) : std::nullopt;
  }
  std::set<std::string> kernels;
  for (const Symbol& symbol : evidence.outline) {
    if (symbol.role == Role::kernel) kernels.insert(symbol.name);
  }
  Cause cause = {"kernel " + error.undefined, fmt::format("there is no kernel named `{}`", error.undefined),
                 "launched here"};
  if (const auto meant = nearest(error.undefined, kernels, std::max<size_t>(2, error.undefined.size() / 2))) {
    cause.help = fmt::format("did you mean `{}`?", *meant);
    cause.related = {declared(*evidence.function_named(*meant))};
  } else if (!kernels.empty() && kernels.size() <= 8) {
    cause.help = fmt::format("the kernels declared here are `{}`", fmt::join(kernels, "`, `"));
  }
  return cause;
}

std::optional<Cause> missing_header(const Error& error, const Evidence& evidence) {
  const auto* header = std::ranges::find_if(
      headers, [&](const Header& h) { return find_word(h.declares, error.undefined) != std::string::npos; });
  if (header == headers.end() || error.says("class ")) return std::nullopt;
  const bool lacks_namespace = !contains(evidence.code_at(error.place), "::" + error.undefined) &&
                               find_word("iostream vector string numeric", header->name) != std::string::npos;
  return Cause{std::string(header->name), fmt::format("`{}` is not declared", error.undefined),
               fmt::format("this comes from `<{}>`", header->name),
               lacks_namespace ? fmt::format("write `std::{}`, with `#include <{}>`", error.undefined, header->name)
                               : fmt::format("add `#include <{}>`", header->name)};
}

std::optional<Cause> checking_macro(const Error& error, const Evidence& /*evidence*/) {
  const std::string& name = error.undefined;
  const bool is_from_samples = find_word("checkCudaErrors getLastCudaError findCudaDevice", name) != std::string::npos;
  const bool is_copied = name.starts_with("cutil") || name.starts_with("CUT_") ||
                         find_word(
                             "CUDA_SAFE_CALL CUDA_CHECK CHECK_CUDA CHECK HANDLE_ERROR gpuErrchk cudaCheckErrors "
                             "checkCuda wbCheck",
                             name) != std::string::npos;
  if (!is_from_samples && !is_copied) return std::nullopt;
  return Cause{name, fmt::format("`{}` is no part of CUDA", name), "books and samples define such helpers themselves",
               is_from_samples ? "include `helper_cuda.h` from NVIDIA's cuda-samples, or define it yourself"
                               : "define it: it should compare the status with `cudaSuccess` and print "
                                 "`cudaGetErrorString`"};
}

std::optional<Cause> misspelt_name(const Error& error, const Evidence& evidence) {
  if (error.undefined.empty() || error.says("member")) return std::nullopt;
  std::set<std::string> known;
  for (const std::string_view name :
       split("threadIdx blockIdx blockDim gridDim warpSize __syncthreads __syncwarp atomicAdd cudaMalloc cudaFree "
             "cudaMallocManaged cudaMemcpy cudaMemcpyAsync cudaMemset cudaMemcpyToSymbol cudaDeviceSynchronize "
             "cudaMemcpyHostToDevice cudaMemcpyDeviceToHost cudaMemcpyDeviceToDevice cudaGetLastError "
             "cudaGetErrorString cudaStreamSynchronize cudaSuccess cudaError_t dim3 size_t float double unsigned",
             ' ')) {
    known.emplace(name);
  }
  for (const Symbol& symbol : evidence.outline) {
    if (symbol.is_function() || evidence.variable_visible_at(error.place, symbol.name) != nullptr)
      known.insert(symbol.name);
  }
  // One letter is all that tells `d_a` from `d_b`, so short names must match but for case and underscores.
  const auto meant = nearest(error.undefined, known, std::min<size_t>(error.undefined.size() / 6, 2));
  if (!meant) return std::nullopt;
  return Cause{"misspelt " + error.undefined, fmt::format("`{}` is not declared", error.undefined), "used here",
               fmt::format("did you mean `{}`?", *meant)};
}

}  // namespace warpgrind::source
