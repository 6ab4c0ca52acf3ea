// The nodes of graphs. Each kind has a task, which is added to a graph, set on a node or set in an executable graph.
#include <algorithm>
#include <bit>

#include "api/cudart/arrays.h"
#include "api/cudart/versions.h"
#include "core/graph.h"
#include "core/graph_memory.h"
#include "core/host_task.h"
#include "core/kernel_task.h"
#include "core/memory_tasks.h"
#include "core/streams.h"
#include "core/transfers.h"

namespace warpgrind::cudart {
namespace {

using TaskPointer = std::shared_ptr<const Task>;

template <class Parameters>
TaskPointer kernel_task(Call& call, const Parameters& given) {
  if (given.extra != nullptr) call.unsupported("with arguments in `extra`");
  return std::make_shared<KernelTask>(
      call, LaunchRequest{function_at(call, given.func), size_of(given.gridDim), size_of(given.blockDim),
                          given.sharedMemBytes, given.kernelParams, false, address_of(given.func)});
}

TaskPointer copy_task(Call& call, const CopyRequest& request) {
  call.require(!request.to.empty(), "is given a copy of no bytes");
  return std::make_shared<CopyTask>(call, request, true);
}

TaskPointer copy_task(Call& call, const cudaMemcpy3DParms& given) { return copy_task(call, copy_in_3d(call, given)); }

template <class Parameters>
TaskPointer fill_task(Call& call, const Parameters& given) {
  call.require_that(given.elementSize == 1 || given.elementSize == 2 || given.elementSize == 4, Error::invalid_value,
                    "is given the element size {}, and takes only 1, 2 and 4", given.elementSize);
  const Box to{address_of(given.dst), given.width * given.elementSize, given.height, 1, given.pitch};
  call.require(!to.empty(), "is given a memset of no bytes");
  call.require_that(to.begin % given.elementSize == 0, Error::invalid_value,
                    "is given an address that lies {} bytes past a multiple of the element size, {}",
                    to.begin % std::max(given.elementSize, 1U), given.elementSize);
  return std::make_shared<FillTask>(call, FillRequest{to, given.value, given.elementSize});
}

template <class Parameters>
TaskPointer host_task(Call& call, const Parameters& given) {
  return std::make_shared<HostTask>(call, HostTask::Callback{given.fn, given.userData});
}

TaskPointer child_task(Call& call, cudaGraph_t graph) {
  forbid_with_memory_nodes(call, *call.context.handles.get<Graph>(call, graph), "cannot make a child of");
  return std::make_shared<ChildGraphTask>(call, *call.context.handles.get<Graph>(call, graph));
}

TaskPointer event_task(Call& call, cudaEvent_t event, cudaGraphNodeType type) {
  return std::make_shared<EventTask>(call, call.context.handles.get<Event>(call, event), static_cast<NodeType>(type));
}

// Fills in the address.
template <class Parameters>
TaskPointer allocate_task(Call& call, Parameters& given) {
  const int device = given.poolProps.location.id;
  call.device(device);
  const std::shared_ptr<Pool> pool = graph_pool(call.context, device);
  for (size_t i = 0; i < given.accessDescCount; ++i) pool->peers.insert(call.at(given.accessDescs + i).location.id);
  const auto task = std::make_shared<AllocateTask>(call, given.bytesize, pool, true);
  given.dptr = pointer_to(task->allocation().base);
  return task;
}

TaskPointer any_task(Call& call, cudaGraphNodeParams& given) {
  switch (given.type) {
    case cudaGraphNodeTypeKernel: return kernel_task(call, given.kernel);
    case cudaGraphNodeTypeMemcpy: return copy_task(call, given.memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return fill_task(call, given.memset);
    case cudaGraphNodeTypeHost: return host_task(call, given.host);
    case cudaGraphNodeTypeGraph: return child_task(call, given.graph.graph);
    case cudaGraphNodeTypeEmpty: return std::make_shared<Task>(call);
    case cudaGraphNodeTypeWaitEvent: return event_task(call, given.eventWait.event, given.type);
    case cudaGraphNodeTypeEventRecord: return event_task(call, given.eventRecord.event, given.type);
    case cudaGraphNodeTypeMemAlloc: return allocate_task(call, given.alloc);
    case cudaGraphNodeTypeMemFree: return std::make_shared<FreeTask>(call, given.free.dptr);
    default: call.unsupported("for conditional nodes and external semaphores");
  }
}

struct Position {
  cudaGraphNode_t* node;  // Receives the new one.
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  size_t count;
};

void add(Call& call, const Position& position, TaskPointer task) {
  cudaGraphNode_t& result = call.at(position.node);
  const auto graph = call.context.handles.get<Graph>(call, position.graph);
  check_new_node(call, *graph, *task);
  result = graph->add(std::move(task), nodes_of(call, *graph, handles_at(call, position.after, position.count)))
               .as<cudaGraphNode_t>();
}

Node& node_of(Call& call, cudaGraphNode_t handle) { return *call.context.handles.get<Node>(call, handle); }

void replace(Call& call, TaskPointer& old_task, TaskPointer task, bool sets_attribute = false) {
  call.require(old_task->node_type() == task->node_type(), "is given a node of another type");
  // It is an attribute of the node, which new parameters leave alone.
  const std::optional<Launch>& launch = old_task->work()->launch;
  const bool stays_cooperative = launch && launch->cooperative && !sets_attribute;
  old_task = stays_cooperative ? static_cast<const KernelTask&>(*task).with_cooperation(call, true) : std::move(task);
}

void set(Call& call, cudaGraphNode_t node, TaskPointer task) {
  replace(call, node_of(call, node).task, std::move(task));
}

Plan::Step& step_of(Call& call, cudaGraphExec_t executable, cudaGraphNode_t node) {
  std::vector<Plan::Step>& steps = call.context.handles.get<Executable>(call, executable)->plan->steps;
  const auto step = std::ranges::find(steps, address_of(node), &Plan::Step::node);
  call.require(step != steps.end(), "is given a node that the graph was not instantiated with");
  return *step;
}

void set_in(Call& call, cudaGraphExec_t executable, cudaGraphNode_t node, TaskPointer task) {
  Plan::Step& step = step_of(call, executable, node);
  const auto* before = dynamic_cast<const CopyTask*>(step.task.get());
  if (const auto* after = dynamic_cast<const CopyTask*>(task.get()); before != nullptr && after != nullptr) {
    call.require(before->source().is_on_host() == after->source().is_on_host() &&
                     before->destination().is_on_host() == after->destination().is_on_host(),
                 "cannot change the direction of an instantiated copy");
  }
  replace(call, step.task, std::move(task));
  if (step.child) step.child = std::make_shared<Plan>(call, *static_cast<const ChildGraphTask&>(*step.task).graph);
}

template <class Wanted>
const Wanted& task_of(Call& call, cudaGraphNode_t node) {
  const auto* task = dynamic_cast<const Wanted*>(node_of(call, node).task.get());
  if (task == nullptr) call.fail(Error::invalid_value, "is given a node of another type");
  return *task;
}

cudaMemcpy3DParms parameters_of(const CopyRequest& request) {
  const auto pitched = [](const Box& box) {
    return cudaPitchedPtr{pointer_to(box.begin), box.pitch, box.width, box.height};
  };
  if (const auto* given = std::any_cast<cudaMemcpy3DParms>(&request.as_given)) return *given;
  return {.srcPtr = pitched(request.from),
          .dstPtr = pitched(request.to),
          .extent = {request.to.width, request.to.height, request.to.depth},
          .kind = static_cast<cudaMemcpyKind>(request.kind)};
}

}  // namespace

// Defines the three functions that take one kind of node from the same parameters.
#define WARPGRIND_LIST(...) __VA_ARGS__
#define WARPGRIND_NODE(add_name, set_name, set_in_name, parameters, task)                                              \
  WARPGRIND_API cudaError_t add_name(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,           \
                                     size_t count, WARPGRIND_LIST parameters) {                                        \
    return serve([&](Call& call) { add(call, {node, graph, after, count}, task); });                                   \
  }                                                                                                                    \
  WARPGRIND_API cudaError_t set_in_name(cudaGraphExec_t executable, cudaGraphNode_t node, WARPGRIND_LIST parameters) { \
    return serve([&](Call& call) { set_in(call, executable, node, task); });                                           \
  }                                                                                                                    \
  WARPGRIND_API cudaError_t set_name(cudaGraphNode_t node, WARPGRIND_LIST parameters) {                                \
    return serve([&](Call& call) { set(call, node, task); });                                                          \
  }

WARPGRIND_NODE(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
               (const cudaKernelNodeParams* given), kernel_task(call, call.at(given)))
WARPGRIND_NODE(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
               (const cudaMemcpy3DParms* given), copy_task(call, call.at(given)))
WARPGRIND_NODE(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
               (void* to, const void* from, size_t size, cudaMemcpyKind kind),
               copy_task(call, linear_copy(to, from, size, kind_of(kind))))
WARPGRIND_NODE(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
               cudaGraphExecMemcpyNodeSetParamsToSymbol,
               (const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind),
               copy_task(call, copy_to_symbol(call, symbol, from, size, offset, kind_of(kind))))
WARPGRIND_NODE(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
               cudaGraphExecMemcpyNodeSetParamsFromSymbol,
               (void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind),
               copy_task(call, copy_from_symbol(call, to, symbol, size, offset, kind_of(kind))))
WARPGRIND_NODE(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
               (const cudaMemsetParams* given), fill_task(call, call.at(given)))
WARPGRIND_NODE(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
               (const cudaHostNodeParams* given), host_task(call, call.at(given)))
WARPGRIND_NODE(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
               (cudaEvent_t event), event_task(call, event, cudaGraphNodeTypeEventRecord))
WARPGRIND_NODE(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
               (cudaEvent_t event), event_task(call, event, cudaGraphNodeTypeWaitEvent))

WARPGRIND_API cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                                size_t count) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, std::make_shared<Task>(call)); });
}

WARPGRIND_API cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                     const cudaGraphNode_t* after, size_t count, cudaGraph_t child) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, child_task(call, child)); });
}

WARPGRIND_API cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                               cudaGraph_t child) {
  return serve([&](Call& call) { set_in(call, executable, node, child_task(call, child)); });
}

WARPGRIND_API cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                   const cudaGraphNode_t* after, size_t count,
                                                   cudaMemAllocNodeParams* given) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, allocate_task(call, call.at(given))); });
}

WARPGRIND_API cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                  const cudaGraphNode_t* after, size_t count, void* pointer) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, std::make_shared<FreeTask>(call, pointer)); });
}

void add_node(Call& call, cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, const void* edge_data,
              size_t count, cudaGraphNodeParams* given) {
  require_plain_edges(call, edge_data, count);
  add(call, {node, graph, after, count}, any_task(call, call.at(given)));
}

WARPGRIND_API cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* given) {
  return serve([&](Call& call) { set(call, node, any_task(call, call.at(given))); });
}

WARPGRIND_API cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     cudaGraphNodeParams* given) {
  return serve([&](Call& call) { set_in(call, executable, node, any_task(call, call.at(given))); });
}

WARPGRIND_API cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return serve(
      [&](Call& call) { call.at(type) = static_cast<cudaGraphNodeType>(node_of(call, node).task->node_type()); });
}

WARPGRIND_API cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return serve([&](Call& call) {
    const auto& task = task_of<KernelTask>(call, node);
    const Launch& launch = *task.work()->launch;
    call.at(parameters) = {pointer_to(launch.host_function),
                           {launch.grid.x, launch.grid.y, launch.grid.z},
                           {launch.block.x, launch.block.y, launch.block.z},
                           launch.dynamic_shared_bytes,
                           task.argument_pointers(),
                           nullptr};
  });
}

WARPGRIND_API cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { call.at(parameters) = parameters_of(task_of<CopyTask>(call, node).request); });
}

WARPGRIND_API cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return serve([&](Call& call) {
    const auto& [to, value, element_size] = task_of<FillTask>(call, node).request;
    call.at(parameters) = {pointer_to(to.begin), to.pitch, value, element_size, to.width / element_size, to.height};
  });
}

WARPGRIND_API cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return serve([&](Call& call) {
    const auto [function, data] = task_of<HostTask>(call, node).callback;
    call.at(parameters) = {function, data};
  });
}

WARPGRIND_API cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return serve([&](Call& call) { call.at(graph) = task_of<ChildGraphTask>(call, node).graph->as<cudaGraph_t>(); });
}

WARPGRIND_API cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return serve([&](Call& call) { call.at(event) = task_of<EventTask>(call, node).event->as<cudaEvent_t>(); });
}

WARPGRIND_API cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return serve([&](Call& call) { call.at(event) = task_of<EventTask>(call, node).event->as<cudaEvent_t>(); });
}

WARPGRIND_API cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return serve([&](Call& call) {
    const Allocation& allocation = task_of<AllocateTask>(call, node).allocation();
    call.at(parameters) = {.poolProps = {.allocType = cudaMemAllocationTypePinned,
                                         .location = {cudaMemLocationTypeDevice, allocation.device}},
                           .bytesize = allocation.size,
                           .dptr = pointer_to(allocation.base)};
  });
}

WARPGRIND_API cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return serve(
      [&](Call& call) { call.at(static_cast<Address*>(pointer)) = task_of<FreeTask>(call, node).allocation().base; });
}

WARPGRIND_API cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                                          const cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) {
    if (id == cudaLaunchAttributeCooperative) {
      replace(call, node_of(call, node).task,
              task_of<KernelTask>(call, node).with_cooperation(call, call.at(value).cooperative != 0), true);
    }
    node_of(call, node).attributes[id] = std::bit_cast<Attributes::mapped_type>(call.at(value));
  });
}

WARPGRIND_API cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                                          cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) {
    call.at(value) = std::bit_cast<cudaLaunchAttributeValue>(node_of(call, node).attributes[id]);
  });
}

WARPGRIND_API cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return serve([&](Call& call) { node_of(call, to).attributes = node_of(call, from).attributes; });
}

WARPGRIND_API cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return serve([&](Call& call) {
    Plan::Step& step = step_of(call, executable, node);
    const NodeType type = step.task->node_type();
    call.require(type == NodeType::kernel || type == NodeType::copy || type == NodeType::fill,
                 "is given a node that is no kernel, copy or memset");
    step.is_enabled = enabled != 0;
  });
}

WARPGRIND_API cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return serve([&](Call& call) { call.at(enabled) = step_of(call, executable, node).is_enabled ? 1 : 0; });
}

}  // namespace warpgrind::cudart
