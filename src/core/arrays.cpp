#include "core/arrays.h"

#include "finding/compose.h"

#include <algorithm>

#include "checks/api/operand.h"

namespace warpgrind::core {
namespace {

uint64_t at_least_one(uint64_t size) { return std::max<uint64_t>(size, 1); }

}  // namespace

uint64_t Array::size() const { return row_bytes() * at_least_one(extent.height) * at_least_one(extent.depth); }

TextureLevel Array::level() const {
  return {allocation->base,
          static_cast<uint32_t>(extent.width),
          static_cast<uint32_t>(at_least_one(extent.height)),
          static_cast<uint32_t>(at_least_one(extent.depth)),
          row_bytes(),
          row_bytes() * at_least_one(extent.height)};
}

Box Array::part(Call& call, Position position, Extent size) const {
  const TextureLevel whole = level();
  const auto check = [&](uint64_t begin, uint64_t count, uint64_t limit, std::string_view unit) {
    if (begin <= limit && count <= limit - begin) return;
    Finding finding = checks::finding_at(Kind::copy_out_of_bounds, call.about());
    finding.message = compose("`{}` takes {} {} from offset {} of {}, an array that has {}", call.about().name, count,
                              unit, begin, checks::phrase_for(*allocation, finding), limit);
    finding.help = "the width of a 3D copy counts elements where an array takes part; that of a 2D copy counts bytes";
    allocation->definedness.excuse_unwritten();
    call.fail_with(std::move(finding));
  };
  check(position.x, size.width, whole.row_pitch, "bytes a row");
  check(position.y, size.height, whole.height, "rows");
  check(position.z, size.depth, whole.depth, "slices");
  return {whole.base + (position.z * whole.slice_pitch) + (position.y * whole.row_pitch) + position.x,
          size.width,
          size.height,
          size.depth,
          whole.row_pitch,
          whole.slice_pitch};
}

}  // namespace warpgrind::core
