#include "checks/exemptions.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "checks/wording.h"
#include "model/library_code.h"
#include "support/text.h"

namespace warpgrind::checks {
namespace {

// Whether a header whose path has one of these parts does it, with no functor of the user's in between.
bool is_done_by(const Site* site, std::initializer_list<std::string_view> parts) {
  for (; site != nullptr; site = site->caller) {
    if (site->line == 0) continue;
    if (!is_library_file(site->file)) return false;
    if (std::ranges::any_of(parts, [&](std::string_view part) { return contains(site->file, part); })) return true;
  }
  return false;
}

bool is_selection(const Site* site) {
  return is_done_by(site, {"/agent_select_if.cuh", "/agent_unique_by_key.cuh", "/cuda/detail/unique.h",
                           "/cuda/detail/unique_by_key.h", "/cuda/detail/copy_if.h"});
}

// Where several threads hold one element of a tensor, Triton has them all store it in the shared memory that it
// manages.
bool is_tritons_broadcast(const race::Race& race) {
  return race.sort == race::Race::Sort::same_value && race.object->kind == MemoryKind::dynamic_shared &&
         race.object->source.name == "global_smem";
}

// Numba's kernels have Python lines too, but only Triton fixes the size of a block.
bool is_tritons(const Launch& launch, const AccessSite& access) {
  return launch.kernel->required_block && access.site != nullptr && access.site->file.ends_with(".py");
}

}  // namespace

std::optional<GapReason> exemption_for(const AccessSite& access, bool global) {
  if (access.seeds_swap && !access.is_strong()) return GapReason::swap_seed;
  if (access.is_widened) return GapReason::widened_atomic;
  if (global && access.is_volatile && is_done_by(access.site, {"/"})) return GapReason::library_flags;
  return std::nullopt;
}

std::optional<GapReason> exemption_for(const race::Race& race, const Launch& launch) {
  if (is_reserved_shared(*race.object) || is_tritons_broadcast(race)) return GapReason::group_scratch;
  const auto [reader, writer] =
      race.first.access->writes() ? std::pair(race.second, race.first) : std::pair(race.first, race.second);
  if (reader.access->is_replicated && reader.block == writer.block && is_tritons(launch, *reader.access))
    return GapReason::replicated_scalar;
  // A block overwrites what earlier blocks have read once it has seen their counts, which they publish with no fence.
  if (is_library_kernel(launch) && !reader.access->writes() && reader.block < writer.block &&
      is_selection(reader.access->site) && is_selection(writer.access->site)) {
    return GapReason::selection_in_place;
  }
  return std::nullopt;
}

bool is_tile_padding(const Origin& origin, const Launch& launch) {
  if (origin.cause != Origin::Cause::unwritten_memory && origin.cause != Origin::Cause::unset_variable) return false;
  const MemoryObject* object = origin.object.get();
  if (object != nullptr && object->kind == MemoryKind::local) return is_library_file(object->source.file);
  // The user declares the shared storage of a block-wide algorithm, so there it counts who read it.
  const bool is_scratch =
      object == nullptr || object->kind == MemoryKind::shared || object->kind == MemoryKind::dynamic_shared;
  return is_scratch && (is_library_kernel(launch) ? is_done_by(origin.site, {"/"})
                                                  : is_done_by(origin.site, {"/cub/block/", "/cub/warp/"}));
}

void hand_in(GapCounts& gaps, FindingSink& sink, const Launch& launch) {
  std::vector<Gap> all;
  for (const auto& [key, count] : gaps.take()) {
    // Where a kernel is all library code, the user's own line is the call that launched it.
    Stack stack = stack_of(key.second);
    if (stack.empty() || is_library_kernel(launch)) stack = stack_of(launch.launched_at);
    all.push_back({key.first, std::move(stack), count});
  }
  // The counts are in the order of their sites' addresses, which differs from run to run.
  std::ranges::sort(all, {}, [](const Gap& gap) { return std::tie(gap.reason, gap.stack); });
  for (Gap& gap : all) sink.note(std::move(gap));
}

}  // namespace warpgrind::checks
