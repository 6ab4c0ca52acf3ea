// Graphs of tasks, and the plans that instantiating makes of them.
#pragma once

#include <bit>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/handles.h"
#include "core/modules.h"
#include "core/task.h"

namespace warpgrind::runtime {

struct Graph;
struct Executable;

struct Node : Resource {
  static constexpr std::string_view noun = "a graph node";
  static constexpr cudaError_t bad_handle = cudaErrorInvalidValue;

  std::weak_ptr<Graph> graph;
  std::shared_ptr<const Task> task;
  std::vector<Node*> dependencies;
  uintptr_t cloned_from = 0;
  std::map<int, cudaLaunchAttributeValue> attributes;
};

// A reference to a user object, which is destroyed when the last one goes.
struct UserReference {
  uintptr_t object = 0;
  std::shared_ptr<const void> keeper;
};

struct Graph : Resource, std::enable_shared_from_this<Graph> {
  static constexpr std::string_view noun = "a graph";
  static constexpr cudaError_t bad_handle = cudaErrorInvalidValue;

  Node& add(std::shared_ptr<const Task> task, std::vector<Node*> dependencies);
  std::shared_ptr<Graph> clone() const;
  void destroy(Call& call);

  bool is_child = false;  // It belongs to a node of another graph.
  std::weak_ptr<Executable> instance;
  std::vector<std::shared_ptr<Node>> nodes;  // In the order of their making.
  std::vector<UserReference> user_objects;
};

// A graph as it was at one moment, ready to run.
struct Plan {
  struct Step {
    uintptr_t node = 0;
    std::shared_ptr<const Task> task;
    std::vector<size_t> after;  // Earlier steps.
    std::shared_ptr<Plan> child;
    bool is_enabled = true;
    uint64_t timeline = 0;  // Shared by a chain of steps.
  };

  // Fails the call where the graph has a cycle.
  Plan(Call& call, const Graph& graph);
  // Lines every step up after `lane`, which then comes after them all.
  void issue(Lane& lane) const;

  std::vector<Step> steps;
  std::vector<UserReference> user_objects;
};

struct Executable : Resource {
  static constexpr std::string_view noun = "an executable graph";
  static constexpr cudaError_t bad_handle = cudaErrorInvalidValue;

  std::shared_ptr<Plan> plan;
  unsigned long long flags = 0;
  Clock last_launch;  // Its launches never overlap.
};

class ChildGraphTask final : public Task {
 public:
  ChildGraphTask(Call& call, const Graph& original) : Task({call.about()}), graph(original.clone()) {
    graph->is_child = true;
  }
  cudaGraphNodeType node_type() const override { return cudaGraphNodeTypeGraph; }

  const std::shared_ptr<Graph> graph;
};

// CUDA 13 gave some functions an argument for edge data before their last, and kept their names. This moves the last
// argument of a CUDA 12 program to its new place.
template <class Last>
void shift_for_cuda_12(const void*& edge_data, Last& last) {
  if (Modules::is_before_cuda_13()) last = std::bit_cast<Last>(address_of(std::exchange(edge_data, nullptr)));
}
// Only plain edges are modelled.
void require_plain_edges(Call& call, const void* edge_data, size_t count);

// The nodes of `graph` that these handles name. Fails the call on any other, and on a repeat.
std::vector<Node*> nodes_of(Call& call, const Graph& graph, const cudaGraphNode_t* handles, size_t count);

}  // namespace warpgrind::runtime
