#include "core/memory_tasks.h"

#include <array>

#include "checks/api/checks.h"
#include "core/context.h"
#include "gpu/gpu.h"
#include "memory/address_space.h"

namespace warpgrind::runtime {
namespace {

constexpr std::array freeable_in_order = {MemoryKind::device, MemoryKind::managed, MemoryKind::pinned};

MemoryUse write_to_all(const std::shared_ptr<Allocation>& allocation) {
  return {.allocation = allocation, .extent = {0, allocation->size}, .is_write = true};
}

// A graph's allocation comes back with each launch, so only the free's turn tells whether it is live.
std::shared_ptr<Allocation> target_of_free(Call& call, Address address) {
  const Ledger::Entry* entry = runtime().ledger.entry_of(AddressSpace::instance().find(address));
  if (entry != nullptr && entry->belongs_to_graph && entry->allocation->base == address) return entry->allocation;
  return allocation_to_free(call, address, freeable_in_order);
}

void note_issue(const Allocation& allocation, bool is_live) {
  if (Ledger::Entry* entry = runtime().ledger.entry_of(&allocation)) entry->is_live_when_issued = is_live;
}

std::shared_ptr<Pool> built_in(std::shared_ptr<Pool>& pool, int device) {
  if (!pool) {
    pool = runtime().handles.create<Pool>();
    pool->device = device;
    pool->is_default = true;
  }
  return pool;
}

}  // namespace

AllocateTask::AllocateTask(Call& call, size_t size, const std::shared_ptr<Pool>& pool, bool in_graph)
    : Task({call.about()}), in_graph_(in_graph) {
  if (pool->max_size != 0 && size > pool->max_size - pool->used) throw Failure{cudaErrorMemoryAllocation};
  Ledger::Entry& entry = runtime().ledger.allocate(call, {.kind = pool->kind, .size = size}, pool->device);
  allocation_ = entry.allocation;
  // To see a free that overtakes a kernel.
  if (runtime().gpu != nullptr) runtime().gpu->take_samples();
  entry.pool = pool;
  entry.belongs_to_graph = in_graph;
  pool->used += size;
  pool->most_used = std::max(pool->most_used, pool->used);
  if (!in_graph) return;
  // It does not exist until the graph is launched.
  allocation_->freed = true;
  runtime().ledger.storage().note_liveness(*allocation_);
}

void AllocateTask::issue(Lane& lane) const {
  note_issue(*allocation_, true);
  Task::issue(lane);
}

void FreeTask::issue(Lane& lane) const {
  note_issue(*allocation_, false);
  Task::issue(lane);
}

AllocateTask::~AllocateTask() {
  Ledger::Entry* entry = in_graph_ ? runtime().ledger.entry_of(allocation_.get()) : nullptr;
  if (entry == nullptr) return;
  entry->belongs_to_graph = false;
  if (allocation_->freed) runtime().ledger.free(*allocation_, {});
}

Progress AllocateTask::advance(Run& run) const {
  Ledger::Entry* entry = runtime().ledger.entry_of(allocation_.get());
  if (entry == nullptr) return Progress::finished;
  if (in_graph_) {
    allocation_->freed = false;
    runtime().ledger.storage().note_liveness(*allocation_);
    allocation_->definedness.reset(allocation_->size);
  }
  run.uses.push_back(write_to_all(allocation_));
  return Progress::finished;
}

FreeTask::FreeTask(Call& call, void* pointer)
    : Task({call.about()}), allocation_(target_of_free(call, address_of(pointer))) {
  if (allocation_->kind != MemoryKind::device && !runtime().ledger.entry_of(allocation_.get())->pool) {
    allocation_to_free(call, address_of(pointer), std::span(freeable_in_order).first(1));
  }
}

Progress FreeTask::advance(Run& run) const {
  if (!allocation_->freed) {
    run.uses.push_back(write_to_all(allocation_));
  } else if (std::optional<Finding> finding = checks::check_free(work()->call, allocation_->base, freeable_in_order)) {
    report(std::move(*finding));
  }
  return Progress::finished;
}

void FreeTask::conclude() const { runtime().ledger.free(*allocation_, work()->call.stack); }

std::shared_ptr<Pool> default_pool(int device) { return built_in(runtime().devices[device].default_pool, device); }

std::shared_ptr<Pool> graph_pool(int device) {
  std::shared_ptr<Pool> pool = built_in(runtime().devices[device].graph_pool, device);
  pool->is_for_graphs = true;
  return pool;
}

}  // namespace warpgrind::runtime
