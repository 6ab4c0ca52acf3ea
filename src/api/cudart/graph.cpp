// Graphs as a whole: their shape, instantiating and launching them, and the user's objects that they keep alive.
#include "core/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/cudart/versions.h"
#include "checks/wording.h"
#include "core/graph_memory.h"
#include "core/streams.h"
#include "support/files.h"

namespace warpgrind::cudart {
namespace {

std::shared_ptr<Graph> graph_of(Call& call, cudaGraph_t handle) {
  return call.context.handles.get<Graph>(call, handle);
}
std::shared_ptr<Node> node_of(Call& call, cudaGraphNode_t handle) {
  return call.context.handles.get<Node>(call, handle);
}

// Without `list`, only counts. With it, `count` says how much room it has.
void give_nodes(Call& call, const std::vector<Node*>& nodes, cudaGraphNode_t* list, void* edge_data, size_t* count) {
  const size_t room = list != nullptr ? call.at(count) : 0;
  if (room != 0) call.at(list, room);
  for (size_t i = 0; i < room; ++i) list[i] = i < nodes.size() ? nodes[i]->as<cudaGraphNode_t>() : nullptr;
  if (edge_data != nullptr && room != 0) {
    std::fill_n(&call.at(static_cast<uint64_t*>(edge_data), room), room, 0);
  }
  call.at(count) = list != nullptr ? std::min(room, nodes.size()) : nodes.size();
}

template <class Test>
std::vector<Node*> nodes_where(const Graph& graph, const Test& test) {
  std::vector<Node*> nodes;
  for (const auto& node : graph.nodes) {
    if (test(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

bool depends_on(const Node& node, const Node& other) {
  return std::ranges::find(node.dependencies, &other) != node.dependencies.end();
}

void instantiate(Call& call, cudaGraphExec_t* handle, cudaGraph_t graph_handle, unsigned long long flags) {
  cudaGraphExec_t& result = call.at(handle);
  const std::shared_ptr<Graph> graph = graph_of(call, graph_handle);
  call.require_flags(flags,
                     {NAMED(cudaGraphInstantiateFlagAutoFreeOnLaunch), NAMED(cudaGraphInstantiateFlagDeviceLaunch),
                      NAMED(cudaGraphInstantiateFlagUseNodePriority)});
  if (!graph->instance.expired()) forbid_with_memory_nodes(call, *graph, "cannot make a second instance of");
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) call.unsupported("for launching from the device");
  auto plan = std::make_shared<Plan>(call, *graph);
  const auto executable = call.context.handles.create<Executable>();
  executable->plan = std::move(plan);
  executable->flags = flags;
  executable->frees_on_launch = (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  graph->instance = executable;
  result = executable->as<cudaGraphExec_t>();
}

cudaGraphExecUpdateResult compare(const Plan& old_plan, const Plan& new_plan) {
  if (old_plan.steps.size() != new_plan.steps.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  for (size_t i = 0; i < old_plan.steps.size(); ++i) {
    const Plan::Step& before = old_plan.steps[i];
    const Plan::Step& after = new_plan.steps[i];
    if (before.after != after.after) return cudaGraphExecUpdateErrorTopologyChanged;
    if (before.task->node_type() != after.task->node_type()) return cudaGraphExecUpdateErrorNodeTypeChanged;
  }
  return cudaGraphExecUpdateSuccess;
}

std::string as_dot(const Graph& graph) {
  std::string text = "digraph dot {\n";
  for (const auto& node : graph.nodes) {
    const Work& work = *node->task->work();
    text += fmt::format("n{} [label=\"{}\"];\n", node->handle,
                        work.launch ? checks::launch_text(*work.launch).str() : std::string(work.call.name));
    for (const Node* earlier : node->dependencies) text += fmt::format("n{} -> n{};\n", earlier->handle, node->handle);
  }
  return text + "}\n";
}

struct UserObject : Resource {
  static constexpr std::string_view noun = "a user object";
  static constexpr Error bad_handle = Error::invalid_value;

  std::weak_ptr<const void> keeper;
  std::shared_ptr<const void> held;  // While the program has references of its own.
  uint64_t references = 0;

  std::shared_ptr<const void> alive(Call& call) const {
    call.require(!keeper.expired(), "is given a user object whose last reference has been released");
    return keeper.lock();
  }
  void release(Call& call, unsigned count) {
    call.require_that(count <= references, Error::invalid_value, "releases {} references, and the program holds {}",
                      count, references);
    references -= count;
    if (references == 0) held = nullptr;
  }
};

}  // namespace

WARPGRIND_API cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return serve([&](Call& call) {
    cudaGraph_t& result = call.at(graph);
    call.require_flags(flags, {});
    result = call.context.handles.create<Graph>()->as<cudaGraph_t>();
  });
}

WARPGRIND_API cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return serve([&](Call& call) {
    call.require(!graph_of(call, graph)->is_child, "is given a graph that a child node owns");
    graph_of(call, graph)->destroy(call);
  });
}

WARPGRIND_API cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return serve([&](Call& call) {
    forbid_with_memory_nodes(call, *graph_of(call, graph), "cannot clone");
    call.at(clone) = graph_of(call, graph)->clone()->as<cudaGraph_t>();
  });
}

WARPGRIND_API cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return serve([&](Call& call) {
    const auto twins =
        nodes_where(*graph_of(call, clone), [&](const Node& one) { return one.cloned_from == address_of(original); });
    call.require(original != nullptr && !twins.empty(), "is given a node that the graph was not cloned with");
    call.at(node) = twins[0]->as<cudaGraphNode_t>();
  });
}

WARPGRIND_API cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return serve([&](Call& call) {
    const std::shared_ptr<Node> node = node_of(call, handle);
    const std::shared_ptr<Graph> graph = node->graph.lock();
    forbid_with_memory_nodes(call, *graph, "cannot take a node from");
    std::erase(graph->nodes, node);
    for (const auto& other : graph->nodes) std::erase(other->dependencies, node.get());
    call.context.handles.destroy(call, *node);
  });
}

WARPGRIND_API cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve([&](Call& call) {
    give_nodes(call, nodes_where(*graph_of(call, graph), [](const Node&) { return true; }), nodes, nullptr, count);
  });
}

WARPGRIND_API cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve([&](Call& call) {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    give_nodes(call, nodes_where(*graph_of(call, graph), is_root), nodes, nullptr, count);
  });
}

void require_plain_edges(Call& call, const void* edge_data, size_t count) {
  if (edge_data == nullptr || count == 0) return;
  const std::span edges(&call.at(static_cast<const uint64_t*>(edge_data), count), count);
  if (std::ranges::any_of(edges, [](uint64_t edge) { return edge != 0; })) call.unsupported("with programmatic edges");
}

void get_edges(Call& call, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, void* edge_data,
               size_t* count) {
  std::vector<Node*> earlier;
  std::vector<Node*> later;
  for (const auto& node : graph_of(call, graph)->nodes) {
    earlier.insert(earlier.end(), node->dependencies.begin(), node->dependencies.end());
    later.resize(earlier.size(), node.get());
  }
  size_t room = from != nullptr ? call.at(count) : 0;
  give_nodes(call, earlier, from, edge_data, &room);
  give_nodes(call, later, to, nullptr, count);
}

void get_dependencies(Call& call, cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, size_t* count) {
  give_nodes(call, node_of(call, node)->dependencies, nodes, edge_data, count);
}

void get_dependents(Call& call, cudaGraphNode_t handle, cudaGraphNode_t* nodes, void* edge_data, size_t* count) {
  const std::shared_ptr<Node> node = node_of(call, handle);
  const auto is_dependent = [&](const Node& other) { return depends_on(other, *node); };
  give_nodes(call, nodes_where(*node->graph.lock(), is_dependent), nodes, edge_data, count);
}

void change_edges(Call& call, cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                  const void* edge_data, size_t count, bool add) {
  const std::shared_ptr<Graph> graph = graph_of(call, handle);
  require_plain_edges(call, edge_data, count);
  if (!add) forbid_with_memory_nodes(call, *graph, "cannot take an edge from");
  for (size_t i = 0; i < count; ++i) {
    Node* earlier = nodes_of(call, *graph, handles_at(call, from + i, 1))[0];
    Node* later = nodes_of(call, *graph, handles_at(call, to + i, 1))[0];
    call.require(earlier != later, "is given an edge from a node to itself");
    call.require(depends_on(*later, *earlier) != add,
                 add ? "is given an edge that exists" : "is given no existing edge");
    if (add) {
      later->dependencies.push_back(earlier);
    } else {
      std::erase(later->dependencies, earlier);
    }
  }
}

WARPGRIND_API cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return serve([&](Call& call) {
    if (!write_file(&call.at(path), as_dot(*graph_of(call, graph)))) throw Failure{Error::operating_system};
  });
}

WARPGRIND_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                               unsigned long long flags) {
  return serve([&](Call& call) { instantiate(call, executable, graph, flags); });
}

WARPGRIND_API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                        unsigned long long flags) {
  return serve([&](Call& call) { instantiate(call, executable, graph, flags); });
}

WARPGRIND_API cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                         cudaGraphInstantiateParams* parameters) {
  return serve([&](Call& call) {
    call.at(parameters).result_out = cudaGraphInstantiateError;
    parameters->errNode_out = nullptr;
    instantiate(call, executable, graph, parameters->flags & ~uint64_t{cudaGraphInstantiateFlagUpload});
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

WARPGRIND_API cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return serve([&](Call& call) { call.at(flags) = call.context.handles.get<Executable>(call, executable)->flags; });
}

WARPGRIND_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return serve(
      [&](Call& call) { call.context.handles.destroy(call, *call.context.handles.get<Executable>(call, executable)); });
}

WARPGRIND_API cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph,
                                              cudaGraphExecUpdateResultInfo* outcome) {
  return serve([&](Call& call) {
    Plan& plan = *call.context.handles.get<Executable>(call, handle)->plan;
    const Plan wanted(call, *graph_of(call, graph));
    call.at(outcome) = {.result = compare(plan, wanted)};
    // Programs try an update first, and instantiate afresh where it fails.
    if (outcome->result != cudaGraphExecUpdateSuccess) throw Failure{Error::graph_update_failed};
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      plan.steps[i].task = wanted.steps[i].task;
      plan.steps[i].child = wanted.steps[i].child;
    }
    plan.user_objects = wanted.user_objects;
  });
}

WARPGRIND_API cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve([&](Call& call) {
    call.context.handles.get<Executable>(call, executable);
    stream_at(call, stream);
  });
}

WARPGRIND_API cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream_handle) {
  return serve([&](Call& call) {
    const auto executable = call.context.handles.get<Executable>(call, handle);
    const std::shared_ptr<Stream> stream = stream_at(call, stream_handle);
    if (stream->capture) call.unsupported("into a stream that is being captured");
    check_memory_at_launch(call, *executable);
    begin_work(call, *stream);
    Timeline timeline = stream->timeline;
    timeline.clock.add(executable->last_launch);
    timeline.graph_launch = ++call.context.graphs_launched;
    timeline.graph_call = &call.about();
    executable->plan->issue(timeline);
    executable->last_launch = stream->timeline.clock = timeline.clock;
    end_work(*stream);
  });
}

WARPGRIND_API cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* data, cudaHostFn_t destroy,
                                               unsigned references, unsigned flags) {
  return serve([&](Call& call) {
    cudaUserObject_t& result = call.at(handle);
    call.require(destroy != nullptr && references != 0 && flags == cudaUserObjectNoDestructorSync,
                 "needs a destructor, a reference and `cudaUserObjectNoDestructorSync`");
    const auto object = call.context.handles.create<UserObject>();
    object->keeper = object->held = std::shared_ptr<void>(data, [destroy](void* pointer) {
      const bool before = std::exchange(this_thread().in_host_function, true);
      destroy(pointer);
      this_thread().in_host_function = before;
    });
    object->references = references;
    result = object->as<cudaUserObject_t>();
  });
}

WARPGRIND_API cudaError_t cudaUserObjectRetain(cudaUserObject_t handle, unsigned count) {
  return serve([&](Call& call) {
    const auto object = call.context.handles.get<UserObject>(call, handle);
    object->held = object->alive(call);
    object->references += count;
  });
}

WARPGRIND_API cudaError_t cudaUserObjectRelease(cudaUserObject_t handle, unsigned count) {
  return serve([&](Call& call) { call.context.handles.get<UserObject>(call, handle)->release(call, count); });
}

WARPGRIND_API cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count,
                                                    unsigned flags) {
  return serve([&](Call& call) {
    const auto object = call.context.handles.get<UserObject>(call, handle);
    std::vector<UserReference>& references = graph_of(call, graph)->user_objects;
    references.insert(references.end(), count, {object->handle, object->alive(call)});
    if ((flags & cudaGraphUserObjectMove) != 0) object->release(call, count);
  });
}

WARPGRIND_API cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count) {
  return serve([&](Call& call) {
    std::vector<UserReference>& references = graph_of(call, graph)->user_objects;
    for (; count > 0; --count) {
      const auto reference = std::ranges::find(references, address_of(handle), &UserReference::object);
      call.require(reference != references.end(), "releases more references than the graph holds");
      references.erase(reference);
    }
  });
}

}  // namespace warpgrind::cudart
