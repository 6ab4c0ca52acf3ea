#include "report/profile/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"

namespace warpgrind {
namespace {

std::string dimensions_text(const std::array<uint32_t, 3>& sizes) {
  if (sizes[2] != 1) return fmt::format("({})", fmt::join(sizes, ","));
  return sizes[1] != 1 ? fmt::format("({},{})", sizes[0], sizes[1]) : std::to_string(sizes[0]);
}

std::string against_fewest(uint64_t count, uint64_t fewest) {
  if (count == 0) return "";
  return count <= fewest || fewest == 0
             ? grouped(count)
             : fmt::format("{} ({:.1f}x)", grouped(count), static_cast<double>(count) / static_cast<double>(fewest));
}

}  // namespace

std::string grouped(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string size_text(uint64_t bytes) {
  constexpr uint64_t kibi = 1024;
  if (bytes < 10 * kibi) return counted(bytes, "byte");
  const bool is_large = bytes >= kibi * kibi;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / static_cast<double>(is_large ? kibi * kibi : kibi),
                     is_large ? "MiB" : "KiB");
}

Cells headings_of_counts() { return {"warps", "lanes", "global sectors", "shared wavefronts", "other"}; }

Cells cells_of(const Counts& counts) {
  Cells other;
  const auto add = [&](uint64_t count, std::string_view what) {
    if (count != 0) other.push_back(fmt::format("{} {}", grouped(count), what));
  };
  add(counts.divergent_branches, "split");
  add(counts.atomic_lanes, "atomic");
  add(counts.global_atomic_collisions + counts.shared_atomic_collisions, "collide");
  add(counts.local_requests(), "local");
  return {grouped(counts.warp_executions),
          counts.warp_executions != 0 ? std::to_string(counts.active_lanes / counts.warp_executions) : "",
          against_fewest(counts.sectors(), counts.fewest_sectors()),
          against_fewest(counts.wavefronts(), counts.fewest_wavefronts()), fmt::format("{}", fmt::join(other, ", "))};
}

Cells cells_of(const ProfileChange& change) {
  const double percent =
      (100 * static_cast<double>(change.after) / static_cast<double>(std::max<uint64_t>(change.before, 1))) - 100;
  return {change.kernel, replaced(change.count, "_", " "), grouped(change.before), grouped(change.after),
          change.before == 0 ? "new" : fmt::format("{:+.0f}%", percent)};
}

bool is_telling(const ProfileChange& change) {
  const std::string& name = change.count;
  return !contains(name, "fewest") &&
         (name.ends_with("sectors") || name.ends_with("wavefronts") || name.ends_with("collisions") ||
          name.starts_with("local") || name == "instructions" || name == "divergent_branches" || name == "barriers" ||
          name == "atomic_lanes");
}

std::vector<std::string> facts_of(const KernelProfile& kernel, uint32_t architecture) {
  std::vector<std::string> facts;
  for (const LaunchShape& shape : kernel.shapes) {
    facts.push_back(fmt::format(
        "{} of <<<{}, {}>>>: {}% occupancy on sm_{}, limited by {}{}", counted(shape.launches, "launch", "launches"),
        dimensions_text(shape.grid), dimensions_text(shape.block), shape.occupancy_percent, architecture, shape.limiter,
        shape.idle_multiprocessors != 0
            ? fmt::format("; the grid leaves {} idle", counted(shape.idle_multiprocessors, "multiprocessor"))
            : ""));
  }
  const Counts total = kernel.total();
  facts.push_back(
      fmt::format("{}; {} loaded, {} stored; {} float and {} double operations; {} at barriers",
                  kernel.registers == 0
                      ? "registers unknown"
                      : fmt::format("{} registers, {} spilled", kernel.registers, size_text(kernel.spilled_bytes)),
                  size_text(total.global_bytes_loaded), size_text(total.global_bytes_stored),
                  grouped(total.float_operations), grouped(total.double_operations), counted(total.barriers, "wait")));
  return facts;
}

std::string fact_of(const CopyProfile& copy) {
  return fmt::format("{}{} {} in {}{}",
                     copy.stack.empty() ? "" : fmt::format("{}:{}: ", copy.stack[0].file, copy.stack[0].line),
                     size_text(copy.bytes), copy.direction, counted(copy.calls, "copy", "copies"),
                     copy.unused_bytes != 0 ? fmt::format(", {} never read", size_text(copy.unused_bytes)) : "");
}

}  // namespace warpgrind
