#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"

namespace warpgrind::checks {
namespace {

Finding outside_surface(const BadTextureUse& fault, const Text& thread) {
  const auto [x, y, z] = fault.coordinates;
  const auto [row_bytes, rows, slices] = fault.extent;
  return {
      .kind = Kind::out_of_bounds,
      .message = "a surface is accessed outside its array",
      .label = compose("{} accesses {} at byte {} of row {}{}", thread, counted(fault.width, "byte"), x, y,
                       slices > 1 || z != 0 ? compose(" of slice {}", z) : ""),
      .notes = {compose("the array has {} of {}{}", counted(rows, "row"), counted(row_bytes, "byte"),
                        slices > 1 ? compose(" in each of {} slices", slices) : "")},
      .help = "guard the access, or pass `cudaBoundaryModeZero` or `cudaBoundaryModeClamp`",
  };
}

}  // namespace

Finding explain(const BadTextureUse& fault, const Threads& threads, const Launch& launch) {
  const Text thread = thread_text(launch, threads);
  const std::string_view what = fault.surface ? "surface" : "texture";
  const std::string_view in_api = fault.surface ? "Surface" : "Texture";
  Finding finding;
  if (fault.problem == BadTextureUse::Problem::outside_surface) {
    finding = outside_surface(fault, thread);
  } else if (fault.problem == BadTextureUse::Problem::destroyed) {
    finding = {.kind = Kind::use_after_free,
               .message = compose("a {} object is used after it was destroyed", what),
               .label = thread + " uses it here",
               .help = compose("call `cudaDestroy{}Object` only after the last launch that uses the object", in_api)};
  } else {
    finding = {.kind = Kind::invalid_pointer,
               .message = compose("device code uses something that is no {} object", what),
               .label = compose("{} uses the handle {:#x}", thread, fault.handle),
               .help = compose("pass what `cudaCreate{}Object` gave, and check that the call succeeded", in_api)};
  }
  finding.stack = stack_of(threads.site);
  return finding;
}

}  // namespace warpgrind::checks
