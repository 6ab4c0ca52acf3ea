#include <algorithm>
#include <utility>

#include "api/cudart/versions.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

Stream& begin_capture(Call& call, cudaStream_t handle, std::shared_ptr<Graph> graph, cudaStreamCaptureMode mode) {
  call.require_one_of("the mode", mode,
                      {NAMED(cudaStreamCaptureModeGlobal), NAMED(cudaStreamCaptureModeThreadLocal),
                       NAMED(cudaStreamCaptureModeRelaxed)});
  const std::shared_ptr<Stream> stream = stream_at(call, handle);
  // The driver does not know this stream as ours, so libraries would run their work at once.
  if (call.context.machine->traits().has_libraries && stream->kind() == StreamFacts::Kind::per_thread)
    call.unsupported("of a thread's default stream, on a GPU in a program that uses NVIDIA's libraries");
  if (stream->kind() == StreamFacts::Kind::legacy) {
    call.fail(Error::capture_unsupported, "cannot capture the default stream",
              "create a stream, and put the work into that");
  }
  call.require(!stream->capture, "is given a stream that is already being captured", Error::illegal_state);
  if (!graph) graph = call.context.handles.create<Graph>();
  stream->capture = call.context.captures.emplace_back(
      std::make_shared<Capture>(++call.context.captures_begun, std::move(graph), std::vector{stream},
                                static_cast<CaptureMode>(mode), this_thread().id));
  return *stream;
}

// Whether the stream that began the capture has come to wait for all that the others did.
bool is_joined(const Handles& handles, const Capture& capture) {
  std::set<const Node*> reached;
  std::vector<const Node*> next;
  for (const Handle handle : capture.streams[0]->frontier) next.push_back(handles.find<Node>(handle).get());
  while (!next.empty()) {
    const Node* node = next.back();
    next.pop_back();
    if (node != nullptr && reached.insert(node).second)
      next.insert(next.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->frontier,
                               [&](Handle handle) { return reached.contains(handles.find<Node>(handle).get()); });
  });
}

cudaStreamCaptureStatus status_of(const Stream& stream) {
  // Libraries ask without knowing, and the capture goes on.
  if (capture_in_the_way_of(stream) != nullptr) throw Failure{Error::capture_implicit};
  if (!stream.capture) return cudaStreamCaptureStatusNone;
  return stream.capture->is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

void depend_on(Call& call, Stream& stream, std::span<const Handle> nodes) {
  for (const Node* node : nodes_of(call, *stream.capture->graph, nodes)) stream.depend_on(node->handle);
}

}  // namespace

void describe_capture(Call& call, cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                      cudaGraph_t* graph, const cudaGraphNode_t** frontier, const void** edge_data, size_t* count) {
  const std::shared_ptr<Stream> stream = stream_at(call, handle);
  call.at(status) = status_of(*stream);
  if (!stream->capture) return;
  stream->frontier_edges.resize(stream->frontier.size());
  call.give_if_wanted(id, stream->capture->id);
  call.give_if_wanted(graph, stream->capture->graph->as<cudaGraph_t>());
  call.give_if_wanted(frontier, reinterpret_cast<const cudaGraphNode_t*>(stream->frontier.data()));
  call.give_if_wanted(edge_data, stream->frontier_edges.data());
  call.give_if_wanted(count, stream->frontier.size());
}

void update_capture(Call& call, cudaStream_t handle, cudaGraphNode_t* nodes, const void* edge_data, size_t count,
                    unsigned flags) {
  const std::shared_ptr<Stream> stream = stream_at(call, handle);
  call.require(stream->capture != nullptr, "is given a stream that is not being captured", Error::illegal_state);
  require_plain_edges(call, edge_data, count);
  // Read first: they may be the very ones that `cudaStreamGetCaptureInfo` pointed to.
  const std::vector<Handle> given = handles_at(call, nodes, count);
  if (flags == cudaStreamSetCaptureDependencies) stream->frontier.clear();
  depend_on(call, *stream, given);
}

WARPGRIND_API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return serve([&](Call& call) { begin_capture(call, stream, nullptr, mode); });
}

WARPGRIND_API cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                                        const cudaGraphNode_t* after,
                                                        const cudaGraphEdgeData* edge_data, size_t count,
                                                        cudaStreamCaptureMode mode) {
  return serve([&](Call& call) {
    require_plain_edges(call, edge_data, count);
    Stream& begun = begin_capture(call, stream, call.context.handles.get<Graph>(call, graph), mode);
    depend_on(call, begun, handles_at(call, after, count));
  });
}

WARPGRIND_API cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_at(call, handle);
    const std::shared_ptr<Capture> capture = stream->capture;
    call.require(capture != nullptr, "is given a stream that is not being captured", Error::illegal_state);
    if (stream != capture->streams[0]) {
      spoil(call, *capture, Error::capture_unmatched, "is given another stream than the capture began in");
    }
    if (capture->mode != CaptureMode::relaxed && capture->thread != this_thread().id) {
      spoil(call, *capture, Error::capture_wrong_thread, "is called by another thread than began the capture");
    }
    const bool joined = is_joined(call.context.handles, *capture);
    for (const auto& member : std::exchange(capture->streams, {})) {
      member->capture = nullptr;
      member->frontier.clear();
    }
    std::erase(call.context.captures, capture);
    const bool is_whole = joined && !capture->is_invalidated;
    call.give_if_wanted(graph, is_whole ? capture->graph->as<cudaGraph_t>() : nullptr);
    if (is_whole) return;
    capture->graph->destroy(call);
    // What spoilt it has been reported.
    if (capture->is_invalidated) throw Failure{Error::capture_invalidated};
    call.fail(Error::capture_unjoined, "ends a capture whose other streams still have work of their own",
              "record an event in each of them, and make this stream wait for it");
  });
}

WARPGRIND_API cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return serve([&](Call& call) { call.at(status) = status_of(*stream_at(call, stream)); });
}

WARPGRIND_API cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return serve([&](Call& call) {
    const auto wanted = static_cast<CaptureMode>(call.at(mode));
    *mode = static_cast<cudaStreamCaptureMode>(std::exchange(this_thread().capture_mode, wanted));
  });
}

}  // namespace warpgrind::cudart
