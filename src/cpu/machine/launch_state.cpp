#include "cpu/machine/launch_state.h"

#include <algorithm>
#include <cstring>

#include "cpu/base/addresses.h"
#include "cpu/program/ownership.h"

namespace warpgrind::cpu {
namespace {

// Counted by warp. A GPU stops at the first bad access, so a loop that runs on past the end of its buffer may never end
// here. Faults that the user sees have made their point sooner than those that may be hidden.
constexpr uint64_t fault_budget = 1U << 26;
constexpr uint64_t weight_of_shown_fault = 128;
// In all blocks together, as when the grid is far too large.
constexpr uint64_t most_shown_faults = 1U << 22;
constexpr size_t max_assertion_output = 1U << 20;

}  // namespace

LaunchState::LaunchState(Launch launch_to_run, const Program& code, const Options& settings, AnyWatcher watcher,
                         TextureTable& table)
    : launch(std::move(launch_to_run)),
      program(code),
      options(settings),
      textures(table),
      own_watcher_(watcher.index() == 0 ? std::get<KernelWatcher*>(watcher)->watch(launch, program.facts) : nullptr),
      watcher_(own_watcher_ ? own_watcher_.get() : std::get<LaunchWatcher*>(watcher)) {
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
  for (Allocation* allocation : memory.pointed_at_by(launch.arguments)) {
    if (launch.may_cover(allocation->size)) allocation->expect_dense_use();
  }
  if (takes_shortcuts() && !program.facts.orders_memory)
    divided_ = divided_among_threads(program.address_terms, launch, options.hurries_shortcuts);
}

// Cooperative groups find two words here: the size of the workspace, and the counter of their grid barrier.
void LaunchState::make_grid_workspace() {
  constexpr std::array<uint32_t, 2> words{8, 0};
  grid_workspace_ =
      memory.allocate({.kind = MemoryKind::variable, .size = sizeof words, .source = {.name = "grid barrier"}});
  if (!grid_workspace_) throw std::bad_alloc();
  if (launch.sample != nullptr) launch.sample->own[grid_workspace_->base] = grid_workspace_;
  std::memcpy(grid_workspace_->data, words.data(), sizeof words);
  grid_workspace_->definedness.define({0, sizeof words});
}

Allocation* LaunchState::find(Address address) const {
  Allocation* const found = memory.find(address);
  const bool is_foreign =
      launch.sample != nullptr && found != nullptr && !found->freed && !launch.sample->own.contains(found->base);
  return is_foreign ? &launch.sample->stand_in_for(*found) : found;
}

void LaunchState::charge(int64_t turns, int64_t ops, int64_t polls) {
  Sample* const sample = launch.sample;
  if (sample == nullptr) return;
  const bool has_done_enough = (sample->ops_left -= ops) < 0 && sample->finished_blocks >= sample->enough_blocks;
  if ((sample->turns_left -= turns) < 0 || (sample->polls_left -= polls) < 0 || has_done_enough)
    end(LaunchResult::Ending::abandoned);
}

bool LaunchState::is_observed(const Allocation& allocation, const AccessSite& access) const {
  if (needs_every_access_) return true;
  if (allocation.kind == MemoryKind::constant || allocation.kind == MemoryKind::parameter) return false;
  if (!options.optimize || !options.fast_access) return true;
  if (std::ranges::count(divided_, &allocation) != 0) return false;
  const Uses uses = reach_.uses_of(allocation);
  // Where the kernel orders memory, atomics that cannot race still order other accesses.
  if (uses.is_all_atomic() && !program.facts.orders_memory) return false;
  return access.writes() || uses.writes();
}

// The host may be watching its own memory, and a block of the heap may be freed meanwhile.
bool LaunchState::only_sums_into(const Allocation& allocation) const {
  const bool is_plain = allocation.kind == MemoryKind::device || allocation.kind == MemoryKind::variable ||
                        (allocation.kind == MemoryKind::managed && !program.polls);
  return is_plain && launch.inquiry == nullptr && launch.sample == nullptr && !program.facts.orders_memory &&
         reach_.uses_of(allocation).is_all_sums();
}

std::unique_lock<std::mutex> LaunchState::lock_for(const AccessSite& access) {
  if (!program.facts.orders_memory || !access.is_strong() || access.is_mbarrier) return {};
  return std::unique_lock(strong_access_mutex_);
}

void LaunchState::report(Fault fault) {
  fault.threads.block += launch.first_block;
  if (launch.sample != nullptr && (ending_ == LaunchResult::Ending::abandoned || !launch.sample->is_real(fault)))
    return end(LaunchResult::Ending::abandoned);
  has_faults_.store(true, std::memory_order_relaxed);
  const bool is_shown = watcher_->on_fault(fault);
  const auto* bad = std::get_if<BadAccess>(&fault.what);
  if ((bad != nullptr && bad->problem == BadAccess::Problem::misaligned) ||
      std::holds_alternative<MisalignedMatrix>(fault.what)) {
    misaligned_address_.store(true, std::memory_order_relaxed);
  } else if (bad != nullptr) {
    note_skipped_access();
  }
  if (faults_.fetch_add(is_shown ? weight_of_shown_fault : 1, std::memory_order_relaxed) >= fault_budget ||
      (is_shown && shown_faults_.fetch_add(1, std::memory_order_relaxed) >= most_shown_faults))
    end(LaunchResult::Ending::too_many_faults);
}

void LaunchState::note_missed_store(Allocation* buffer) {
  if (buffer == nullptr) return may_have_missed_others_.store(true, std::memory_order_relaxed);
  const std::lock_guard lock(output_mutex_);
  if (std::ranges::count(result_.missed, buffer, &std::shared_ptr<Allocation>::get) == 0 &&
      buffer->kind != MemoryKind::heap && buffer != &parameters_)
    result_.missed.push_back(buffer->shared_from_this());
}

void LaunchState::on_block_finished(uint64_t heap_credit) {
  if (faults_.load(std::memory_order_relaxed) != 0) faults_.store(0, std::memory_order_relaxed);
  if (launch.sample != nullptr && !has_ended()) ++launch.sample->finished_blocks;
  heap.on_block_finished(heap_credit);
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
  own_watcher_.reset();
  if (grid_workspace_) memory.release(*grid_workspace_);
  // Blocks that do not wait for one another may run in any order, so give the one that is the same in every run.
  if (!program.facts.orders_memory && !program.polls) std::ranges::stable_sort(printed_, {}, &Printed::block);
  for (const Printed& piece : printed_) result_.output += piece.text;
  result_.ending = ending_;
  result_.may_have_missed_others = may_have_missed_others_;
  result_.has_fences = program.facts.orders_memory;
  result_.illegal_address = illegal_address_;
  result_.misaligned_address = misaligned_address_;
  return std::move(result_);
}

}  // namespace warpgrind::cpu
