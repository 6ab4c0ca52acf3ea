#include "cpu/machine/launch_state.h"

#include <algorithm>
#include <cstring>

#include "cpu/machine/addresses.h"
#include "model/library_code.h"

namespace warpgrind::cpu {
namespace {

// Counted by warp. A launch that faults this often has nothing more to tell.
constexpr uint64_t fault_budget = 1U << 19;
constexpr size_t max_assertion_output = 1U << 20;

}  // namespace

LaunchState::LaunchState(Launch launch_to_run, const Program& code, const Options& settings, KernelWatcher& watcher)
    : launch(std::move(launch_to_run)),
      program(code),
      options(settings),
      watcher_(watcher.watch(launch, program.facts)) {
  parameters_.kind = MemoryKind::parameter;
  parameters_.base = addresses::parameters;
  parameters_.size = launch.arguments.size();
  parameters_.source.name = launch.kernel->name;
  // Stores to parameters are refused before they reach the data.
  parameters_.data = const_cast<std::byte*>(launch.arguments.data());
  parameters_.definedness.reset(parameters_.size);
  parameters_.definedness.define({0, parameters_.size});
  parameters_.definedness.extend_prefix();
  if (launch.cooperative) make_grid_workspace();
}

// Cooperative groups find two words here: the size of the workspace, and the counter of their grid barrier.
void LaunchState::make_grid_workspace() {
  constexpr std::array<uint32_t, 2> words{8, 0};
  grid_workspace_ =
      memory.allocate({.kind = MemoryKind::variable, .size = sizeof words, .source = {.name = "grid barrier"}});
  if (!grid_workspace_) throw std::bad_alloc();
  std::memcpy(grid_workspace_->data, words.data(), sizeof words);
  grid_workspace_->definedness.define({0, sizeof words});
}

bool LaunchState::may_race(const Allocation& allocation, const AccessSite& access) const {
  if (allocation.kind == MemoryKind::constant || allocation.kind == MemoryKind::parameter) return false;
  const Uses uses = reach_.uses_of(allocation);
  // Where the kernel orders memory, atomics that cannot race still order other accesses.
  if (options.optimize && uses.is_all_atomic() && !program.facts.orders_memory) return false;
  return access.writes() || uses.writes();
}

// The host may be watching its own memory, and a block of the heap may be freed meanwhile.
bool LaunchState::only_sums_into(const Allocation& allocation) const {
  const bool is_plain = allocation.kind == MemoryKind::device || allocation.kind == MemoryKind::variable ||
                        (allocation.kind == MemoryKind::managed && !program.polls);
  return is_plain && !program.facts.orders_memory && reach_.uses_of(allocation).is_all_sums();
}

std::unique_lock<std::mutex> LaunchState::lock_for(const AccessSite& access) {
  if (!program.facts.orders_memory || !(access.atomic || access.is_volatile)) return {};
  return std::unique_lock(strong_access_mutex_);
}

void LaunchState::report(const Fault& fault) {
  if (const auto* use = std::get_if<UndefinedUse>(&fault.what); use != nullptr && is_tile_padding(*use)) return;
  watcher_->on_fault(fault);
  if (const auto* bad = std::get_if<BadAccess>(&fault.what)) {
    (bad->problem == BadAccess::Problem::misaligned ? misaligned_address_ : illegal_address_)
        .store(true, std::memory_order_relaxed);
  }
  if (faults_.fetch_add(1, std::memory_order_relaxed) >= fault_budget) end(LaunchResult::Ending::too_many_faults);
}

void LaunchState::end(LaunchResult::Ending reason) {
  auto expected = LaunchResult::Ending::completed;
  ending_.compare_exchange_strong(expected, reason);
}

// The buffer is circular: the oldest output gives way.
void LaunchState::print(uint64_t block, std::string text, const Site* site) {
  const std::lock_guard lock(output_mutex_);
  if (result_.printed_at == nullptr) result_.printed_at = site;
  if (text.empty()) return;
  printed_bytes_ += text.size();
  printed_.push_back({block, std::move(text)});
  for (; printed_bytes_ > launch.printf_bytes && printed_.size() > 1; printed_.pop_front()) {
    printed_bytes_ -= printed_.front().text.size();
  }
}

void LaunchState::print_assertion(const std::string& text) {
  const std::lock_guard lock(output_mutex_);
  if (result_.assertion_output.size() < max_assertion_output) result_.assertion_output += text;
}

LaunchResult LaunchState::finish() {
  watcher_.reset();
  if (grid_workspace_) memory.release(*grid_workspace_);
  // Blocks that do not wait for one another may run in any order, so give the one that is the same in every run.
  if (!program.facts.orders_memory && !program.polls) std::ranges::stable_sort(printed_, {}, &Printed::block);
  for (const Printed& piece : printed_) result_.output += piece.text;
  result_.ending = ending_;
  result_.illegal_address = illegal_address_;
  result_.misaligned_address = misaligned_address_;
  return std::move(result_);
}

}  // namespace warpgrind::cpu
