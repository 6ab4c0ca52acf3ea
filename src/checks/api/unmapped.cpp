#include "checks/api/unmapped.h"

#include "checks/wording.h"

namespace warpgrind::checks {

Finding use_of_unmapped(const Work& work, const MemoryUse& use, uint64_t offset) {
  Finding finding{.kind = Kind::invalid_pointer,
                  .label = compose("{} byte {}", use.is_write ? "writes" : "reads", offset),
                  .stack = use.site != nullptr ? stack_of(use.site) : stack_of(work.call.stack),
                  .help = "map memory there with `cuMemMap`, and then call `cuMemSetAccess` for it"};
  finding.message = compose("{} is touched where it has only reserved addresses", phrase_for(*use.allocation, finding));
  if (work.launch) add_launch_place(*work.launch, finding);
  return finding;
}

}  // namespace warpgrind::checks
