#include "core/graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/context.h"

namespace warpgrind::core {
namespace {

// Each node comes after those that it depends on. Leaves out the nodes of cycles.
std::vector<const Node*> in_running_order(const Graph& graph) {
  std::vector<const Node*> order;
  std::unordered_map<const Node*, size_t> unmet;
  std::unordered_map<const Node*, std::vector<const Node*>> dependents;
  for (const auto& node : graph.nodes) {
    unmet[node.get()] = node->dependencies.size();
    for (const Node* dependency : node->dependencies) dependents[dependency].push_back(node.get());
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const Node* dependent : dependents[order[next]]) {
      if (--unmet[dependent] == 0) order.push_back(dependent);
    }
  }
  return order;
}

}  // namespace

Node& Graph::add(std::shared_ptr<const Task> task, std::vector<Node*> dependencies) {
  Node& node = *nodes.emplace_back(context->handles.create<Node>());
  node.device = device;
  node.graph = weak_from_this();
  node.task = std::move(task);
  node.dependencies = std::move(dependencies);
  return node;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = context->handles.create<Graph>();
  copy->user_objects = user_objects;
  std::unordered_map<const Node*, Node*> twin_of;
  for (const auto& node : nodes) {
    Node* twin = twin_of[node.get()] = &copy->add(node->task, node->dependencies);
    twin->cloned_from = node->handle;
    twin->attributes = node->attributes;
  }
  for (const auto& twin : copy->nodes) {
    for (Node*& dependency : twin->dependencies) dependency = twin_of[dependency];
  }
  return copy;
}

void Graph::destroy(Call& call) {
  for (const auto& node : nodes) call.context.handles.destroy(call, *node);
  call.context.handles.destroy(call, *this);
}

Plan::Plan(Call& call, const Graph& graph) : user_objects(graph.user_objects) {
  const std::vector<const Node*> order = in_running_order(graph);
  call.require(order.size() == graph.nodes.size(), "is given a graph whose dependencies form a cycle");
  std::unordered_map<const Node*, size_t> step_of;
  std::vector<bool> is_continued(order.size());
  for (const Node* node : order) {
    Step step{node->handle, node->task};
    for (const Node* dependency : node->dependencies) {
      const size_t earlier = step.after.emplace_back(step_of[dependency]);
      if (step.timeline != 0 || is_continued[earlier]) continue;
      is_continued[earlier] = true;
      step.timeline = steps[earlier].timeline;
    }
    if (step.timeline == 0) step.timeline = call.context.scheduler.order().new_timeline();
    if (const auto* child = dynamic_cast<const ChildGraphTask*>(node->task.get())) {
      step.child = std::make_shared<Plan>(call, *child->graph);
    }
    step_of[node] = steps.size();
    steps.push_back(std::move(step));
  }
}

void Plan::issue(Timeline& timeline) const {
  std::vector<StreamClock> clocks;
  clocks.reserve(steps.size());
  StreamClock all = timeline.clock;
  for (const Step& step : steps) {
    Timeline own{step.timeline, timeline.clock, timeline.facts, timeline.graph_launch, timeline.graph_call};
    for (const size_t earlier : step.after) own.clock.add(clocks[earlier]);
    if (step.child) {
      step.child->issue(own);
    } else if (step.is_enabled) {
      step.task->reissue(own);
    }
    all.add(own.clock);
    clocks.push_back(std::move(own.clock));
  }
  timeline.clock = std::move(all);
}

std::vector<Node*> nodes_of(Call& call, const Graph& graph, std::span<const Handle> handles) {
  std::vector<Node*> nodes;
  std::unordered_set<const Node*> seen;
  for (const Handle handle : handles) {
    Node* node = call.context.handles.get<Node>(call, handle).get();
    call.require(node->graph.lock().get() == &graph, "is given a node of another graph");
    call.require(seen.insert(node).second, "is given the same dependency twice");
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace warpgrind::core
