#include <algorithm>

#include "checks/api/checks.h"
#include "checks/wording.h"

namespace warpgrind::checks {

Finding lost_output(const Launch& launch, const Site* printed_at, std::string_view output) {
  constexpr size_t longest_quote = 80;
  Finding finding{
      .kind = Kind::lost_output, .label = "nothing waits for this launch", .stack = stack_of(launch.launched_at)};
  finding.message = compose("the program exits before what `{}` prints is shown", launch.kernel->name);
  if (printed_at != nullptr) finding.related.push_back({"the kernel prints here", stack_of(printed_at)});
  finding.notes.push_back(
      compose("the lost output starts with `{}`", output.substr(0, std::min(output.find('\n'), longest_quote))));
  finding.help = "call `cudaDeviceSynchronize()` before the program ends";
  return finding;
}

}  // namespace warpgrind::checks
