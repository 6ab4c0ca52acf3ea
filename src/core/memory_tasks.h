// Allocating and freeing in stream order. Each counts as a write to the whole allocation.
#pragma once

#include "core/call.h"
#include "core/ledger.h"
#include "core/task.h"

namespace warpgrind::core {

class AllocateTask final : public Task {
 public:
  // The address is chosen now. In a graph, it stays the same for every launch.
  AllocateTask(Call& call, size_t size, const std::shared_ptr<Pool>& pool, bool in_graph);
  AllocateTask(const AllocateTask&) = delete;
  AllocateTask& operator=(const AllocateTask&) = delete;
  ~AllocateTask() override;
  NodeType node_type() const override { return NodeType::allocation; }
  void issue(Timeline& timeline) const override;
  Progress advance(ActiveTask& run) const override;

  const Allocation& allocation() const { return *allocation_; }

 private:
  std::shared_ptr<Allocation> allocation_;
  bool in_graph_;
};

class FreeTask final : public Task {
 public:
  FreeTask(Call& call, void* pointer);
  NodeType node_type() const override { return NodeType::free; }
  void issue(Timeline& timeline) const override;
  Progress advance(ActiveTask& run) const override;
  void conclude() const override;

  const Allocation& allocation() const { return *allocation_; }

 private:
  std::shared_ptr<Allocation> allocation_;
};

std::shared_ptr<Pool> default_pool(Context& context, int device);
// Where graphs allocate from.
std::shared_ptr<Pool> graph_pool(Context& context, int device);

}  // namespace warpgrind::core
