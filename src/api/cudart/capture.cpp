#include <algorithm>
#include <utility>

#include "core/context.h"
#include "core/streams.h"

namespace warpgrind::runtime {
namespace {

Stream& begin_capture(Call& call, cudaStream_t handle, std::shared_ptr<Graph> graph, cudaStreamCaptureMode mode) {
  static uint64_t captures = 0;
  call.require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed, "is given an unknown mode");
  // They would run their work at once, and leave it out of the graph.
  if (runtime().has_real_libraries()) call.unsupported("on a GPU in a program that uses NVIDIA's libraries");
  const std::shared_ptr<Stream> stream = stream_of(call, handle);
  if (stream->kind() == StreamFacts::Kind::legacy) {
    call.fail(cudaErrorStreamCaptureUnsupported, "cannot capture the default stream",
              "create a stream, and put the work into that");
  }
  call.require(!stream->capture, "is given a stream that is already being captured", cudaErrorIllegalState);
  if (!graph) graph = runtime().handles.create<Graph>();
  stream->capture = runtime().captures.emplace_back(
      std::make_shared<Capture>(++captures, std::move(graph), std::vector{stream}, mode, this_thread().id));
  return *stream;
}

// Whether the stream that began the capture has come to wait for all that the others did.
bool is_joined(const Capture& capture) {
  std::set<const Node*> reached;
  std::vector<const Node*> next;
  for (const cudaGraphNode_t handle : capture.streams[0]->frontier)
    next.push_back(runtime().handles.find<Node>(handle).get());
  while (!next.empty()) {
    const Node* node = next.back();
    next.pop_back();
    if (node != nullptr && reached.insert(node).second)
      next.insert(next.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->frontier, [&](cudaGraphNode_t handle) {
      return reached.contains(runtime().handles.find<Node>(handle).get());
    });
  });
}

cudaStreamCaptureStatus status_of(const Stream& stream) {
  // Libraries ask without knowing, and the capture goes on.
  if (capture_in_the_way_of(stream) != nullptr) throw Failure{cudaErrorStreamCaptureImplicit};
  if (!stream.capture) return cudaStreamCaptureStatusNone;
  return stream.capture->is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

void describe(Call& call, cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
              cudaGraph_t* graph, const cudaGraphNode_t** frontier, const void** edge_data, size_t* count) {
  const std::shared_ptr<Stream> stream = stream_of(call, handle);
  call.at(status) = status_of(*stream);
  if (!stream->capture) return;
  stream->frontier_edges.resize(stream->frontier.size());
  call.give_if_wanted(id, stream->capture->id);
  call.give_if_wanted(graph, stream->capture->graph->as<cudaGraph_t>());
  call.give_if_wanted(frontier, stream->frontier.data());
  call.give_if_wanted(edge_data, stream->frontier_edges.data());
  call.give_if_wanted(count, stream->frontier.size());
}

void depend_on(Call& call, Stream& stream, const cudaGraphNode_t* nodes, size_t count) {
  for (const Node* node : nodes_of(call, *stream.capture->graph, nodes, count))
    stream.depend_on(node->as<cudaGraphNode_t>());
}

}  // namespace

WARPGRIND_API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return serve([&](Call& call) { begin_capture(call, stream, nullptr, mode); });
}

WARPGRIND_API cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                                        const cudaGraphNode_t* after,
                                                        const cudaGraphEdgeData* edge_data, size_t count,
                                                        cudaStreamCaptureMode mode) {
  return serve([&](Call& call) {
    require_plain_edges(call, edge_data, count);
    depend_on(call, begin_capture(call, stream, runtime().handles.get<Graph>(call, graph), mode), after, count);
  });
}

WARPGRIND_API cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_of(call, handle);
    const std::shared_ptr<Capture> capture = stream->capture;
    call.require(capture != nullptr, "is given a stream that is not being captured", cudaErrorIllegalState);
    if (stream != capture->streams[0]) {
      spoil(call, *capture, cudaErrorStreamCaptureUnmatched, "is given another stream than the capture began in");
    }
    if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != this_thread().id) {
      spoil(call, *capture, cudaErrorStreamCaptureWrongThread, "is called by another thread than began the capture");
    }
    const bool joined = is_joined(*capture);
    for (const auto& member : std::exchange(capture->streams, {})) {
      member->capture = nullptr;
      member->frontier.clear();
    }
    std::erase(runtime().captures, capture);
    const bool is_whole = joined && !capture->is_invalidated;
    call.give_if_wanted(graph, is_whole ? capture->graph->as<cudaGraph_t>() : nullptr);
    if (is_whole) return;
    capture->graph->destroy(call);
    // What spoilt it has been reported.
    if (capture->is_invalidated) throw Failure{cudaErrorStreamCaptureInvalidated};
    call.fail(cudaErrorStreamCaptureUnjoined, "ends a capture whose other streams still have work of their own",
              "record an event in each of them, and make this stream wait for it");
  });
}

WARPGRIND_API cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return serve([&](Call& call) { call.at(status) = status_of(*stream_of(call, stream)); });
}

WARPGRIND_API cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return serve([&](Call& call) { std::swap(call.at(mode), this_thread().capture_mode); });
}

WARPGRIND_API_AS("cudaStreamGetCaptureInfo", get_capture_info_13,
                 (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
                  const cudaGraphNode_t** frontier, const void** edge_data, size_t* count)) {
  return serve([&](Call& call) { describe(call, stream, status, id, graph, frontier, edge_data, count); },
               "cudaStreamGetCaptureInfo");
}

WARPGRIND_API_AS("cudaStreamGetCaptureInfo_v2", get_capture_info_12,
                 (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
                  const cudaGraphNode_t** frontier, size_t* count)) {
  return serve([&](Call& call) { describe(call, stream, status, id, graph, frontier, nullptr, count); },
               "cudaStreamGetCaptureInfo");
}

WARPGRIND_API_AS("cudaStreamUpdateCaptureDependencies", update_capture_dependencies,
                 (cudaStream_t handle, cudaGraphNode_t* nodes, const void* edge_data, size_t count, unsigned flags)) {
  if (Modules::is_before_cuda_13()) flags = count;
  shift_for_cuda_12(edge_data, count);
  const auto update = [&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_of(call, handle);
    call.require(stream->capture != nullptr, "is given a stream that is not being captured", cudaErrorIllegalState);
    require_plain_edges(call, edge_data, count);
    // They may be the very ones that `cudaStreamGetCaptureInfo` pointed to.
    const std::vector<cudaGraphNode_t> given(count != 0 ? &call.at(nodes, count) : nodes, nodes + count);
    if (flags == cudaStreamSetCaptureDependencies) stream->frontier.clear();
    depend_on(call, *stream, given.data(), count);
  };
  return serve(update, "cudaStreamUpdateCaptureDependencies");
}

}  // namespace warpgrind::runtime
