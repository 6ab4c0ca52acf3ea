// CUDA Runtime API, cudaMemcpyAsync: "The memory areas may not overlap." The call succeeds, and a small copy often
// comes out right, so this is a warning.
#include <algorithm>

#include "checks/api/checks.h"
#include "checks/wording.h"

namespace warpgrind::checks {

std::optional<Finding> check_no_overlap(const ApiCall& call, const Operand& source, const Operand& destination) {
  if (!source.allocation || source.allocation != destination.allocation) return std::nullopt;
  if (!source.box.is_unbroken() || !destination.box.is_unbroken()) return std::nullopt;
  const auto [low, high] = std::minmax(source.box.begin, destination.box.begin);
  if (low == high || high - low >= source.box.span()) return std::nullopt;
  Finding finding = finding_at(Kind::api_error, call);
  finding.severity = Severity::warning;
  finding.message =
      compose("`{}` copies between overlapping parts of {}", call.name, phrase_for(*source.allocation, finding));
  finding.label = compose("source and destination share {}", counted(source.box.span() - (high - low), "byte"));
  finding.help = "a GPU copies many pieces at once, unlike `memmove`: go through a second buffer";
  return finding;
}

}  // namespace warpgrind::checks
