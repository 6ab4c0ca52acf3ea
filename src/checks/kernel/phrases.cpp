#include "checks/kernel/phrases.h"

#include <bit>
#include <vector>

namespace warpgrind::checks {
namespace {

int64_t divide_down(int64_t dividend, int64_t divisor) { return dividend / divisor - (dividend % divisor < 0 ? 1 : 0); }

}  // namespace

Text thread_text(const Launch& launch, uint64_t block, uint32_t thread) {
  Text text = "thread " + coordinates(launch.block.at(thread));
  return launch.grid.count() == 1 ? text : text + " of block " + coordinates(launch.grid.at(block));
}

Text thread_text(const Launch& launch, const Threads& threads) {
  return thread_text(launch, threads.block, threads.first);
}

Text lanes_text(LaneMask lanes) {
  constexpr size_t max_ranges = 4;
  Text text = lane_count(lanes) == 1 ? "lane " : "lanes ";
  for (size_t ranges = 0; lanes != 0; ++ranges) {
    if (ranges == max_ranges) return text + compose(" and {} more", lane_count(lanes));
    const uint32_t first = first_lane(lanes);
    const uint32_t end = first + std::countr_one(lanes >> first);
    lanes &= ~lowest_lanes(end);
    if (ranges != 0) text += lanes == 0 ? " and " : ", ";
    text += end == first + 1 ? compose("{}", first) : compose("{} to {}", first, end - 1);
  }
  return text;
}

std::string_view verb_for(const AccessSite& access) {
  if (access.action == AccessSite::Action::update) return "atomically updates";
  return access.writes() ? "writes" : "reads";
}

std::string_view agent_noun(const AccessSite& access) {
  if (access.doer == AccessSite::Doer::product) return "a `wgmma`";
  return access.doer == AccessSite::Doer::bulk_copy ? "a bulk copy" : "an asynchronous store";
}

Subject::Action action_of(const AccessSite& access) {
  if (access.action == AccessSite::Action::update) return Subject::Action::updates;
  return access.writes() ? Subject::Action::writes : Subject::Action::reads;
}

uint64_t element_size(const MemoryObject& object, const AccessSite& access) {
  if (!object.source.dimensions.empty() && object.source.element_size != 0) return object.source.element_size;
  if (object.given_as.size != 0) return object.given_as.size;
  return access.is_by_agent() ? 1 : std::max<uint64_t>(access.element_size, access.width);
}

Text element_text(const MemoryObject& object, const Text& name, int64_t offset, const AccessSite& access) {
  const std::vector<uint64_t>& dimensions = object.source.dimensions;
  if (dimensions.empty() && object.source.size != 0 && static_cast<uint64_t>(offset) < object.size) return name;
  int64_t index = divide_down(offset, static_cast<int64_t>(element_size(object, access)));
  std::string inner;
  for (size_t i = dimensions.size(); i-- > 1 && dimensions[i] != 0;) {
    const auto extent = static_cast<int64_t>(dimensions[i]);
    const int64_t outer = divide_down(index, extent);
    inner.insert(0, fmt::format("[{}]", index - outer * extent));
    index = outer;
  }
  return name + Text::quantity(fmt::format("[{}]{}", index, inner));
}

void add_launch(const Launch& launch, Finding& finding) {
  const Text shared = launch.dynamic_shared_bytes != 0
                          ? compose(", with {} of dynamic shared memory", counted(launch.dynamic_shared_bytes, "byte"))
                          : "";
  add_launch_place(launch, finding, shared);
  finding.clue.block_threads = launch.block.count();
}

}  // namespace warpgrind::checks
