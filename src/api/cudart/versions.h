// A program may have been built with CUDA 12 or 13, and some functions differ between the two. `versions.cpp` exports
// both forms of each. What they do is declared here, and defined in the file of its topic.
#pragma once

#include "api/cudart/serve.h"

namespace warpgrind::cudart {

// Of the toolkit that compiled the program, as `CUDART_VERSION` gives it.
int toolkit_version();
inline bool is_before_cuda_13() { return toolkit_version() < 13000; }

// Only plain edges are modelled. Edge data is all zero for one, and may be null.
void require_plain_edges(Call& call, const void* edge_data, size_t count);

void get_properties(Call& call, void* properties, int device, int cuda_major_version);
void prefetch(Call& call, const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
              cudaStream_t stream);
void advise(Call& call, const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location);
void describe_capture(Call& call, cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                      cudaGraph_t* graph, const cudaGraphNode_t** frontier, const void** edge_data, size_t* count);
void update_capture(Call& call, cudaStream_t handle, cudaGraphNode_t* nodes, const void* edge_data, size_t count,
                    unsigned flags);
void get_edges(Call& call, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, void* edge_data,
               size_t* count);
void get_dependencies(Call& call, cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, size_t* count);
void get_dependents(Call& call, cudaGraphNode_t handle, cudaGraphNode_t* nodes, void* edge_data, size_t* count);
void change_edges(Call& call, cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                  const void* edge_data, size_t count, bool add);
void add_node(Call& call, cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, const void* edge_data,
              size_t count, cudaGraphNodeParams* given);

}  // namespace warpgrind::cudart
