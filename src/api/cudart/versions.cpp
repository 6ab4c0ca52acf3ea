#include "api/cudart/versions.h"

extern "C" {
// The assembly below reads it. A program with no CUDA source at all counts as built with the headers that we were.
[[gnu::used]] int warpgrind_toolkit_version = CUDART_VERSION;
}

namespace warpgrind::cudart {
namespace {

using NodeHandle = cudaGraphNode_t;

cudaMemLocation location_of(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

}  // namespace

int toolkit_version() { return warpgrind_toolkit_version; }

// A constructor in each CUDA source calls this; see `cli/checked_build.h.in`.
WARPGRIND_API void warpgrind_built_with(int version) { warpgrind_toolkit_version = version; }

// A program that was not built for checking tells only this much, by the library that it loads.
WARPGRIND_API void warpgrind_meets_runtime(int major_version) {
  constexpr int last_of_cuda_12 = 12090;
  if (major_version != warpgrind_toolkit_version / 1000)
    warpgrind_toolkit_version = major_version == 12 ? last_of_cuda_12 : 1000 * major_version;
}

WARPGRIND_API void warpgrind_built_with_remarks(const char* begin, const char* end) {
  const host::Running scope(host::Running::ours);
  api::process_log().pass_on({std::string(begin, end)});
}

// Defines `symbol`, which findings call `name`. The toolkit's header may declare either with other parameters.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPGRIND_AS(symbol, name, parameters, body)                \
  WARPGRIND_API cudaError_t serve_##symbol parameters asm(#symbol); \
  cudaError_t serve_##symbol parameters {                           \
    return serve([&](Call& call) { body; }, #name);                 \
  }

// For a function that kept its symbol when CUDA 13 changed its parameters. The symbol jumps to one form or the other.
#define WARPGRIND_CHANGED(name, parameters_12, body_12, parameters_13, body_13)  \
  WARPGRIND_AS(warpgrind_12_##name, name, parameters_12, body_12)                \
  WARPGRIND_AS(warpgrind_13_##name, name, parameters_13, body_13)                \
  asm(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
      ":\n"                                                                      \
      "  endbr64\n"                                                              \
      "  cmpl $13000, warpgrind_toolkit_version(%rip)\n"                         \
      "  jl warpgrind_12_" #name "@PLT\n  jmp warpgrind_13_" #name "@PLT\n.popsection");
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WARPGRIND_AS(cudaGetDeviceProperties, cudaGetDeviceProperties, (void* properties, int device),
  get_properties(call, properties, device, 13))
WARPGRIND_AS(cudaGetDeviceProperties_v2, cudaGetDeviceProperties, (void* properties, int device),
  get_properties(call, properties, device, 12))

WARPGRIND_AS(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo,
  (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
   const NodeHandle** frontier, const void** edge_data, size_t* count),
  describe_capture(call, stream, status, id, graph, frontier, edge_data, count))
WARPGRIND_AS(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo,
  (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
   const NodeHandle** frontier, size_t* count),
  describe_capture(call, stream, status, id, graph, frontier, nullptr, count))

WARPGRIND_CHANGED(cudaStreamUpdateCaptureDependencies,
  (cudaStream_t stream, NodeHandle* nodes, size_t count, unsigned flags),
  update_capture(call, stream, nodes, nullptr, count, flags),
  (cudaStream_t stream, NodeHandle* nodes, const void* edge_data, size_t count, unsigned flags),
  update_capture(call, stream, nodes, edge_data, count, flags))

WARPGRIND_CHANGED(cudaMemPrefetchAsync,
  (const void* pointer, size_t size, int device, cudaStream_t stream),
  prefetch(call, pointer, size, location_of(device), 0, stream),
  (const void* pointer, size_t size, cudaMemLocation location, unsigned flags, cudaStream_t stream),
  prefetch(call, pointer, size, location, flags, stream))

WARPGRIND_CHANGED(cudaMemAdvise,
  (const void* pointer, size_t size, cudaMemoryAdvise advice, int device),
  advise(call, pointer, size, advice, location_of(device)),
  (const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location),
  advise(call, pointer, size, advice, location))

WARPGRIND_CHANGED(cudaGraphGetEdges,
  (cudaGraph_t graph, NodeHandle* from, NodeHandle* to, size_t* count),
  get_edges(call, graph, from, to, nullptr, count),
  (cudaGraph_t graph, NodeHandle* from, NodeHandle* to, void* edge_data, size_t* count),
  get_edges(call, graph, from, to, edge_data, count))

WARPGRIND_CHANGED(cudaGraphNodeGetDependencies,
  (NodeHandle node, NodeHandle* nodes, size_t* count),
  get_dependencies(call, node, nodes, nullptr, count),
  (NodeHandle node, NodeHandle* nodes, void* edge_data, size_t* count),
  get_dependencies(call, node, nodes, edge_data, count))

WARPGRIND_CHANGED(cudaGraphNodeGetDependentNodes,
  (NodeHandle node, NodeHandle* nodes, size_t* count),
  get_dependents(call, node, nodes, nullptr, count),
  (NodeHandle node, NodeHandle* nodes, void* edge_data, size_t* count),
  get_dependents(call, node, nodes, edge_data, count))

WARPGRIND_CHANGED(cudaGraphAddDependencies,
  (cudaGraph_t graph, const NodeHandle* from, const NodeHandle* to, size_t count),
  change_edges(call, graph, from, to, nullptr, count, true),
  (cudaGraph_t graph, const NodeHandle* from, const NodeHandle* to, const void* edge_data, size_t count),
  change_edges(call, graph, from, to, edge_data, count, true))

WARPGRIND_CHANGED(cudaGraphRemoveDependencies,
  (cudaGraph_t graph, const NodeHandle* from, const NodeHandle* to, size_t count),
  change_edges(call, graph, from, to, nullptr, count, false),
  (cudaGraph_t graph, const NodeHandle* from, const NodeHandle* to, const void* edge_data, size_t count),
  change_edges(call, graph, from, to, edge_data, count, false))

WARPGRIND_CHANGED(cudaGraphAddNode,
  (NodeHandle* node, cudaGraph_t graph, const NodeHandle* after, size_t count, cudaGraphNodeParams* given),
  add_node(call, node, graph, after, nullptr, count, given),
  (NodeHandle* node, cudaGraph_t graph, const NodeHandle* after, const void* edge_data, size_t count,
   cudaGraphNodeParams* given),
  add_node(call, node, graph, after, edge_data, count, given))
// clang-format on

}  // namespace warpgrind::cudart
