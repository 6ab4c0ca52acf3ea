#include "checks/api/checks.h"
#include "checks/wording.h"

namespace warpgrind::checks {

Finding device_pointer_on_host(const Allocation& allocation, const host::Crash& crash) {
  Finding finding{.kind = Kind::device_pointer_on_host, .stack = stack_of(crash.stack)};
  const std::string_view verb = reads_or_writes(crash.is_write);
  finding.message = compose("host code {} {}, which only the device can reach", verb, phrase_for(allocation, finding));
  finding.label = compose("{} byte {} of it on the host", verb, static_cast<int64_t>(crash.address - allocation.base));
  finding.notes.emplace_back("the program crashes here, as it would beside a GPU");
  finding.help = compose(
      "{} with `cudaMemcpy`, or allocate with `cudaMallocManaged`; Thrust takes a raw pointer for host memory unless "
      "it is given `thrust::device`",
      crash.is_write ? "fill a host buffer and upload it" : "bring the data to a host buffer");
  return finding;
}

}  // namespace warpgrind::checks
