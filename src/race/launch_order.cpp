#include "race/launch_order.h"

namespace warpgrind::race {
namespace {

constexpr uint32_t first_agent = 0x8000'0000;
constexpr uint32_t first_grid = 0xF000'0000;

}  // namespace

uint32_t LaunchOrder::new_agent(uint32_t block) {
  const std::lock_guard lock(mutex_);
  blocks_of_agents_.push_back(block);
  return first_agent + blocks_of_agents_.size() - 1;
}

uint32_t LaunchOrder::block_of(uint32_t actor) const {
  if (actor < first_agent) return actor;
  const std::lock_guard lock(mutex_);
  return actor - first_agent < blocks_of_agents_.size() ? blocks_of_agents_[actor - first_agent] : actor;
}

void LaunchOrder::on_child_launch(uint32_t member, ThreadClock launcher) {
  const std::lock_guard lock(mutex_);
  starts_[member] = std::move(launcher);
}

ThreadClock LaunchOrder::with_children(uint32_t member, bool with_tails) {
  ThreadClock clock = starts_[member];
  clock.join(ThreadClock::of_block(first_grid + member, 1));
  for (const uint32_t child : family_->children_of(member)) {
    if (with_tails || !family_->member(child).is_tail) clock.join(when_complete(child));
  }
  return clock;
}

const ThreadClock& LaunchOrder::when_complete(uint32_t member) {
  if (!completions_.contains(member)) completions_.emplace(member, with_children(member, true));
  return completions_.at(member);
}

ThreadClock LaunchOrder::before(uint32_t member) {
  const std::lock_guard lock(mutex_);
  const Family::Member& own = family_->member(member);
  ThreadClock& clock = starts_[member];
  if (own.is_tail && own.after.empty()) clock.join(with_children(own.parent, false));
  for (const uint32_t earlier : own.after) clock.join(when_complete(earlier));
  return clock;
}

bool LaunchOrder::knows_whole_grid_of(uint32_t actor, const ThreadClock& clock) const {
  return family_ != nullptr && clock.knows(first_grid + member_of(actor), 0, 0, 0);
}

}  // namespace warpgrind::race
