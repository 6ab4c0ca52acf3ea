#include <fmt/format.h>

#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"

namespace warpgrind::checks {
namespace {

Finding outside_surface(const BadTextureUse& fault, const std::string& thread) {
  const auto [x, y, z] = fault.coordinates;
  const auto [row_bytes, rows, slices] = fault.extent;
  return {
      .kind = Kind::out_of_bounds,
      .message = "a surface is accessed outside its array",
      .label = fmt::format("{} accesses {} at byte {} of row {}{}", thread, counted(fault.width, "byte"), x, y,
                           slices > 1 || z != 0 ? fmt::format(" of slice {}", z) : ""),
      .notes = {fmt::format("the array has {} of {}{}", counted(rows, "row"), counted(row_bytes, "byte"),
                            slices > 1 ? fmt::format(" in each of {} slices", slices) : "")},
      .help = "guard the access, or pass `cudaBoundaryModeZero` or `cudaBoundaryModeClamp`",
  };
}

}  // namespace

Finding explain(const BadTextureUse& fault, const Threads& threads, const Launch& launch) {
  const std::string thread = thread_text(launch, threads);
  const std::string_view what = fault.surface ? "surface" : "texture";
  const std::string_view in_api = fault.surface ? "Surface" : "Texture";
  Finding finding;
  if (fault.problem == BadTextureUse::Problem::outside_surface) {
    finding = outside_surface(fault, thread);
  } else if (fault.problem == BadTextureUse::Problem::destroyed) {
    finding = {
        .kind = Kind::use_after_free,
        .message = fmt::format("a {} object is used after it was destroyed", what),
        .label = thread + " uses it here",
        .help = fmt::format("call `cudaDestroy{}Object` only after the last launch that uses the object", in_api)};
  } else {
    finding = {.kind = Kind::invalid_pointer,
               .message = fmt::format("device code uses something that is no {} object", what),
               .label = fmt::format("{} uses the handle {:#x}", thread, fault.handle),
               .help = fmt::format("pass what `cudaCreate{}Object` gave, and check that the call succeeded", in_api)};
  }
  finding.stack = stack_of(threads.site);
  return finding;
}

}  // namespace warpgrind::checks
