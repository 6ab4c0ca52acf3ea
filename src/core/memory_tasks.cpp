#include "core/memory_tasks.h"

#include <array>

#include "checks/api/checks.h"
#include "core/context.h"
#include "memory/address_space.h"

namespace warpgrind::core {
namespace {

constexpr std::array freeable_in_order = {MemoryKind::device, MemoryKind::managed, MemoryKind::pinned};

MemoryUse write_to_all(const std::shared_ptr<Allocation>& allocation) {
  return {.allocation = allocation, .extent = {0, allocation->size}, .is_write = true};
}

// A graph's allocation comes back with each launch, so only the free's turn tells whether it is live.
std::shared_ptr<Allocation> target_of_free(Call& call, Address address) {
  const Ledger::Entry* entry = call.context.ledger.entry_of(AddressSpace::instance().find(address));
  if (entry != nullptr && entry->belongs_to_graph && entry->allocation->base == address) return entry->allocation;
  return allocation_to_free(call, address, freeable_in_order);
}

void note_issue(Ledger& ledger, const Allocation& allocation, bool is_live) {
  if (Ledger::Entry* entry = ledger.entry_of(&allocation)) entry->is_live_when_issued = is_live;
}

std::shared_ptr<Pool> built_in(Handles& handles, std::shared_ptr<Pool>& pool, int device) {
  if (!pool) {
    pool = handles.create<Pool>();
    pool->device = device;
    pool->is_default = true;
  }
  return pool;
}

}  // namespace

AllocateTask::AllocateTask(Call& call, size_t size, const std::shared_ptr<Pool>& pool, bool in_graph)
    : Task(call), in_graph_(in_graph) {
  if (pool->max_size != 0 && size > pool->max_size - pool->used) throw Failure{Error::out_of_memory};
  Ledger::Entry& entry = context_.ledger.allocate(call, {.kind = pool->kind, .size = size}, pool->device);
  allocation_ = entry.allocation;
  // To see a free that overtakes a kernel.
  context_.machine->take_samples();
  entry.pool = pool;
  entry.belongs_to_graph = in_graph;
  pool->used += size;
  pool->most_used = std::max(pool->most_used, pool->used);
  if (!in_graph) return;
  // It does not exist until the graph is launched.
  allocation_->freed = true;
  context_.ledger.storage().note_liveness(*allocation_);
}

void AllocateTask::issue(Timeline& timeline) const {
  note_issue(context_.ledger, *allocation_, true);
  Task::issue(timeline);
}

void FreeTask::issue(Timeline& timeline) const {
  note_issue(context_.ledger, *allocation_, false);
  Task::issue(timeline);
}

AllocateTask::~AllocateTask() {
  Ledger::Entry* entry = in_graph_ ? context_.ledger.entry_of(allocation_.get()) : nullptr;
  if (entry == nullptr) return;
  entry->belongs_to_graph = false;
  if (allocation_->freed) context_.ledger.free(*allocation_, {});
}

Progress AllocateTask::advance(ActiveTask& run) const {
  Ledger::Entry* entry = context_.ledger.entry_of(allocation_.get());
  if (entry == nullptr) return Progress::finished;
  if (in_graph_) {
    allocation_->freed = false;
    context_.ledger.storage().note_liveness(*allocation_);
    allocation_->definedness.reset(allocation_->size);
  }
  run.uses.push_back(write_to_all(allocation_));
  return Progress::finished;
}

FreeTask::FreeTask(Call& call, void* pointer) : Task(call), allocation_(target_of_free(call, address_of(pointer))) {
  if (allocation_->kind != MemoryKind::device && !context_.ledger.entry_of(allocation_.get())->pool) {
    allocation_to_free(call, address_of(pointer), std::span(freeable_in_order).first(1));
  }
}

Progress FreeTask::advance(ActiveTask& run) const {
  if (!allocation_->freed) {
    run.uses.push_back(write_to_all(allocation_));
  } else if (std::optional<Finding> finding = checks::check_free(work()->call, allocation_->base, freeable_in_order)) {
    context_.log.report(std::move(*finding));
  }
  return Progress::finished;
}

void FreeTask::conclude() const { context_.ledger.free(*allocation_, work()->call.stack); }

std::shared_ptr<Pool> default_pool(Context& context, int device) {
  return built_in(context.handles, context.devices[device].default_pool, device);
}

std::shared_ptr<Pool> graph_pool(Context& context, int device) {
  std::shared_ptr<Pool> pool = built_in(context.handles, context.devices[device].graph_pool, device);
  pool->is_for_graphs = true;
  return pool;
}

}  // namespace warpgrind::core
