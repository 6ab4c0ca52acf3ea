// The rules for graphs that allocate or free. CUDA Programming Guide, "Graph Memory Nodes".
#pragma once

#include "core/graph.h"

namespace warpgrind::core {

// Each fails the call where a rule is broken.
void check_new_node(Call& call, const Graph& graph, const Task& task);
// `what` goes on from the function's name: "cannot clone".
void forbid_with_memory_nodes(Call& call, const Graph& graph, std::string_view what);
void check_memory_at_launch(Call& call, const Executable& executable);

}  // namespace warpgrind::core
