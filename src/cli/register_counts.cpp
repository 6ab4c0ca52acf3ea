#include "cli/register_counts.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cli/nvcc_steps.h"
#include "cli/staging.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// `ptxas -v` says "Compiling entry function 'NAME' for 'sm_80'", then "8 bytes stack frame, 4 bytes spill stores",
// and then "Used 72 registers".
void read_counts(std::string_view output, std::map<std::string, KernelResources>& counts) {
  constexpr std::string_view frame = " bytes stack frame, ";
  uint32_t spilled = 0;
  constexpr std::string_view used = ": Used ";
  std::string kernel;
  for (const std::string_view line : split(output, '\n')) {
    if (contains(line, "entry function '")) kernel = split(line, '\'')[1];
    if (contains(line, frame)) spilled = std::strtoul(&line[line.find(frame) + frame.size()], nullptr, 10);
    if (kernel.empty() || !contains(line, used)) continue;
    const auto count = static_cast<uint32_t>(std::strtoul(&line[line.find(used) + used.size()], nullptr, 10));
    KernelResources& fewest = counts[std::exchange(kernel, {})];
    if (fewest.registers == 0 || count < fewest.registers) fewest = {count, spilled};
  }
}

}  // namespace

std::optional<KernelResources> RegisterCounts::needed_by(const std::string& mangled_name) {
  if (const std::optional<BuildRequest> request = std::exchange(unasked_, std::nullopt)) {
    const Staging staging(request->line, request->scratch);
    for (const std::string& source : staging.line().cuda_sources()) {
      const Finished finished = run_nvcc(*request, ordinary_step(staging.line(), source, request->scratch));
      read_counts(finished.errors + finished.output, counts_);
    }
  }
  const auto found = counts_.find(mangled_name);
  return found != counts_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace warpgrind
