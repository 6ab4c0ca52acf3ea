#include "core/newer_gpu.h"

#include "finding/compose.h"

#include "checks/api/operand.h"
#include "core/context.h"

namespace warpgrind::core {
namespace {

void report_newer_limit(Call& call, const Text& what) {
  Finding finding = checks::finding_at(Kind::unsupported, call.about());
  finding.message =
      compose("`{}` asks for {}, which only a newer GPU than warpgrind presents can give", call.about().name, what);
  finding.label = "this fails on compute capability " + call.context.architecture().capability();
  finding.notes = {"the call is carried out all the same, so that the rest is checked"};
  call.context.log.report(std::move(finding));
}

}  // namespace

bool allow_newer_shared_size(Call& call, uint64_t bytes) {
  if (call.context.machine->traits().is_hardware || bytes > newest_known_architecture().shared_per_block_opted_in)
    return false;
  report_newer_limit(call, compose("{} bytes of shared memory for a block", bytes));
  return true;
}

void allow_newer_grid(Call& call, Launch& launch) {
  const uint64_t room =
      launch.resident_blocks / launch.architecture->multiprocessors * newest_known_architecture().multiprocessors;
  const uint64_t blocks = launch.grid.count();
  if (!call.context.registry.is_meant_for_newer || call.context.machine->traits().is_hardware || !launch.cooperative ||
      blocks <= launch.resident_blocks || blocks > room)
    return;
  report_newer_limit(call, compose("{} cooperating blocks", blocks));
  launch.resident_blocks = room;
}

}  // namespace warpgrind::core
