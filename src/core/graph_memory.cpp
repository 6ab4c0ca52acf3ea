#include "core/graph_memory.h"

#include "finding/compose.h"

#include <algorithm>
#include <set>

#include "core/context.h"
#include "core/memory_tasks.h"

namespace warpgrind::core {
namespace {

// Null for a task of another type.
template <class MemoryTask>
const Allocation* allocation_of(const Task& task) {
  const auto* wanted = dynamic_cast<const MemoryTask*>(&task);
  return wanted != nullptr ? &wanted->allocation() : nullptr;
}

template <class MemoryTask>
bool has_node_for(const Graph& graph, const Allocation* allocation) {
  return std::ranges::any_of(graph.nodes,
                             [&](const auto& node) { return allocation_of<MemoryTask>(*node->task) == allocation; });
}

bool is_live(Call& call, const Allocation* allocation) {
  const Ledger::Entry* entry = call.context.ledger.entry_of(allocation);
  return entry != nullptr && entry->is_live_when_issued;
}

}  // namespace

void check_new_node(Call& call, const Graph& graph, const Task& task) {
  const Allocation* freed = allocation_of<FreeTask>(task);
  if (freed == nullptr) return;
  Ledger::Entry& entry = *call.context.ledger.entry_of(freed);
  if (!entry.pool || !entry.pool->is_for_graphs) {
    entry.is_leak_excused = true;
    call.fail(Error::invalid_value, "makes a graph free memory that no graph allocated",
              "free it outside the graph or the capture");
  }
  call.require(!entry.is_freed_by_own_graph && !has_node_for<FreeTask>(graph, freed),
               "makes a graph free memory that a node frees already");
  entry.is_freed_by_own_graph = has_node_for<AllocateTask>(graph, freed);
}

void forbid_with_memory_nodes(Call& call, const Graph& graph, std::string_view what) {
  const auto is_memory_node = [](const auto& node) {
    return node->task->node_type() == NodeType::allocation || node->task->node_type() == NodeType::free;
  };
  if (std::ranges::none_of(graph.nodes, is_memory_node)) return;
  call.fail(Error::not_supported, compose("{} a graph that allocates or frees memory", what),
            "build or capture a second graph, or allocate outside the graph");
}

void check_memory_at_launch(Call& call, const Executable& executable) {
  std::set<const Allocation*> own;
  for (const Plan::Step& step : executable.plan->steps) {
    if (const Allocation* made = allocation_of<AllocateTask>(*step.task)) {
      own.insert(made);
      if (!is_live(call, made) || executable.frees_on_launch) continue;
      call.fail(Error::invalid_value, "launches a graph again while what it allocated has not been freed",
                "free that memory first, or instantiate with `cudaGraphInstantiateFlagAutoFreeOnLaunch`");
    }
    const Allocation* freed = allocation_of<FreeTask>(*step.task);
    call.require(freed == nullptr || own.contains(freed) || is_live(call, freed),
                 "launches a graph that frees memory which is not allocated");
  }
}

}  // namespace warpgrind::core
