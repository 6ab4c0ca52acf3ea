// Graphs of tasks, and the plans that instantiating makes of them.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/handles.h"
#include "core/task.h"

namespace warpgrind::core {

struct Graph;
struct Executable;

struct Node : Resource {
  static constexpr std::string_view noun = "a graph node";
  static constexpr Error bad_handle = Error::invalid_value;

  std::weak_ptr<Graph> graph;
  std::shared_ptr<const Task> task;
  std::vector<Node*> dependencies;
  uintptr_t cloned_from = 0;
  Attributes attributes;
};

// A reference to a user object, which is destroyed when the last one goes.
struct UserReference {
  uintptr_t object = 0;
  std::shared_ptr<const void> keeper;
};

struct Graph : Resource, std::enable_shared_from_this<Graph> {
  static constexpr std::string_view noun = "a graph";
  static constexpr Error bad_handle = Error::invalid_value;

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
  // Lines every step up after `timeline`, which then comes after them all.
  void issue(Timeline& timeline) const;

  std::vector<Step> steps;
  std::vector<UserReference> user_objects;
};

struct Executable : Resource {
  static constexpr std::string_view noun = "an executable graph";
  static constexpr Error bad_handle = Error::invalid_value;

  std::shared_ptr<Plan> plan;
  unsigned long long flags = 0;  // As the API was given them.
  bool frees_on_launch = false;  // What an earlier launch left allocated.
  StreamClock last_launch;       // Its launches never overlap.
};

class ChildGraphTask final : public Task {
 public:
  ChildGraphTask(Call& call, const Graph& original) : Task(call), graph(original.clone()) { graph->is_child = true; }
  NodeType node_type() const override { return NodeType::graph; }

  const std::shared_ptr<Graph> graph;
};

// The nodes of `graph` that these handles name. Fails the call on any other, and on a repeat.
std::vector<Node*> nodes_of(Call& call, const Graph& graph, std::span<const Handle> handles);

}  // namespace warpgrind::core
