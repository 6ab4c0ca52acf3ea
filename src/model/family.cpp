#include "model/family.h"

#include <algorithm>

namespace warpgrind {
namespace {

// As `cuda_device_runtime_api.h` and `driver_types.h` number them.
constexpr uint64_t per_thread_stream = 2;
constexpr uint64_t tail_stream = 3;
constexpr uint64_t fire_and_forget_stream = 4;

}  // namespace

Family::Family(Launch root) : children_(1) {
  root.family = this;
  members_.push_back({std::move(root)});
}

// The null stream belongs to a block.
std::vector<uint32_t>& Family::last_work_in(const Launch& parent, const Threads& caller, uint64_t stream) {
  const uint64_t block = stream <= per_thread_stream ? caller.block : 0;
  const uint64_t thread = stream == per_thread_stream ? caller.first : 0;
  return streams_[{parent.member, stream, (block << 10) + thread}];
}

uint32_t Family::launch(const Launch& parent, const Threads& launcher, uint64_t stream, Configuration configuration,
                        LaunchWatcher& watcher) {
  Launch child = parent;
  child.kernel = std::move(configuration.kernel);
  child.grid = configuration.grid;
  child.block = configuration.block;
  child.dynamic_shared_bytes = configuration.dynamic_shared_bytes;
  child.arguments = std::move(configuration.arguments);
  child.cluster = child.kernel->required_cluster.value_or(Dim3());
  child.has_explicit_cluster = child.kernel->required_cluster.has_value();
  child.cooperative = false;
  child.overlaps = nullptr;
  child.script_arguments.clear();
  Threads numbered = launcher;
  numbered.block += parent.first_block;
  if (!watcher.admits(child, numbered)) return 0;

  std::unique_lock lock(mutex_);
  Children& siblings = children_[parent.member];
  const uint32_t depth = members_[parent.member].depth + 1;
  const bool is_tail = stream == tail_stream;
  // Ancestors and tail launches cannot end before this call, whatever the timing.
  if (const uint64_t pending = (is_tail ? siblings.tails + 1 : depth); pending > parent.pending_launches) {
    lock.unlock();
    watcher.on_fault({numbered, TooManyLaunches{is_tail}});
    return 0;
  }
  const bool passes_limit = siblings.all.size() == parent.pending_launches;
  const uint32_t number = child.member = members_.size();
  child.first_block = members_.back().launch.first_block + members_.back().launch.grid.count();
  std::vector<uint32_t> after;
  if (stream != fire_and_forget_stream) after = std::exchange(last_work_in(parent, launcher, stream), {number});
  members_.push_back({std::move(child), parent.member, depth, launcher, is_tail, std::move(after)});
  children_.emplace_back();
  siblings.all.push_back(number);
  siblings.tails += is_tail ? 1 : 0;
  lock.unlock();
  if (passes_limit) watcher.on_gap(GapReason::pending_launches, launcher.site);
  return number;
}

void Family::record_event(const Launch& parent, const Threads& caller, uint64_t event, uint64_t stream) {
  const std::lock_guard lock(mutex_);
  events_[event] = last_work_in(parent, caller, stream);
}

void Family::wait_for_event(const Launch& parent, const Threads& caller, uint64_t stream, uint64_t event) {
  const std::lock_guard lock(mutex_);
  // An event means nothing outside the grid that made it.
  std::ranges::copy_if(events_[event], std::back_inserter(last_work_in(parent, caller, stream)),
                       [&](uint32_t number) { return members_[number].parent == parent.member; });
}

uint32_t Family::size() const {
  const std::lock_guard lock(mutex_);
  return members_.size();
}

const Family::Member& Family::member(uint32_t number) const {
  const std::lock_guard lock(mutex_);
  return members_[number];
}

std::vector<uint32_t> Family::children_of(uint32_t number) const {
  const std::lock_guard lock(mutex_);
  return children_[number].all;
}

const Launch& Family::owner_of(uint64_t block) const {
  const std::lock_guard lock(mutex_);
  const auto first_block = [](const Member& member) { return member.launch.first_block; };
  return std::prev(std::ranges::upper_bound(members_, block, {}, first_block))->launch;
}

}  // namespace warpgrind
