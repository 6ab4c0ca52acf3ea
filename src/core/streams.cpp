#include "core/streams.h"

#include <algorithm>
#include <bit>

#include "core/context.h"
#include "core/graph_memory.h"
#include "gpu/gpu.h"

namespace warpgrind::runtime {
namespace {

using Kinds = StreamFacts::Kind;

class TimeTask final : public Task {
 public:
  TimeTask(const Work& work, std::shared_ptr<Event::Time> time) : Task(work), time_(std::move(time)) {}

  Progress advance(Run& /*run*/) const override {
    *time_ = std::chrono::steady_clock::now();
    return Progress::finished;
  }

 private:
  std::shared_ptr<Event::Time> time_;
};

std::shared_ptr<Stream> default_stream(std::shared_ptr<Stream>& slot, Kinds kind) {
  if (!slot) slot = create_stream(kind);
  return slot;
}

}  // namespace

Capture* capture_in_the_way_of(const Stream& stream) {
  if (stream.kind() != Kinds::legacy) return nullptr;
  const auto blocks = [&](const auto& one) {
    return one->device == stream.device && one->kind() != Kinds::non_blocking;
  };
  for (const auto& capture : runtime().captures) {
    if (std::ranges::any_of(capture->streams, blocks)) return capture.get();
  }
  return nullptr;
}

void check_implicit_dependency(Call& call, const Stream& stream) {
  if (Capture* capture = capture_in_the_way_of(stream)) {
    spoil(call, *capture, cudaErrorStreamCaptureImplicit, "uses the default stream while a stream is being captured");
  }
}

void EventTask::issue(Lane& lane) const {
  if (type_ == cudaGraphNodeTypeWaitEvent) return lane.clock.add(event->clock);
  event->time = std::make_shared<Event::Time>();
  event->capture.reset();
  event->was_captured = false;
  std::make_shared<TimeTask>(*work(), event->time)->issue(lane);
  event->clock = lane.clock;
}

std::shared_ptr<Stream> create_stream(StreamFacts::Kind kind) {
  auto stream = runtime().handles.create<Stream>(runtime().has_real_libraries() ? gpu::Gpu::create_stream() : 0);
  stream->lane = {.timeline = runtime().scheduler.order().new_timeline(), .facts = std::make_shared<StreamFacts>(kind)};
  return stream;
}

std::shared_ptr<Stream> stream_of(Call& call, cudaStream_t handle) {
  DeviceState& device = runtime().current_device();
  if (handle == nullptr) handle = call.has_per_thread_default() ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return default_stream(device.legacy_stream, Kinds::legacy);
  if (handle != cudaStreamPerThread) return runtime().handles.get<Stream>(call, handle);
  return default_stream(device.per_thread_streams[this_thread().id], Kinds::per_thread);
}

Clock work_before_next(const Stream& stream) {
  const DeviceState& device = runtime().devices[stream.device];
  Clock clock = stream.lane.clock;
  clock.add(device.peer_copies);
  if (stream.kind() == Kinds::legacy) {
    clock.add(device.blocking_work);
  } else if (stream.kind() != Kinds::non_blocking && device.legacy_stream) {
    clock.add(device.legacy_stream->lane.clock);
  }
  return clock;
}

void begin_work(Call& call, Stream& stream) {
  check_implicit_dependency(call, stream);
  stream.lane.clock = work_before_next(stream);
}

void end_work(Stream& stream) {
  DeviceState& device = runtime().devices[stream.device];
  const auto add_to = [&](Clock& clock) {
    const size_t known = clock.stamps().size();
    clock.add(stream.lane.clock);
    // Pruning each time that its length doubles costs a constant per stream.
    if (std::bit_width(known) != std::bit_width(clock.stamps().size())) runtime().scheduler.order().prune(clock);
  };
  add_to(device.all_work);
  if (stream.kind() != Kinds::non_blocking) add_to(device.blocking_work);
  if (!runtime().scheduler.is_idle()) runtime().scheduler.settle();
}

void enqueue(Call& call, Stream& stream, const std::shared_ptr<const Task>& task) {
  if (!stream.capture) {
    begin_work(call, stream);
    task->issue(stream.lane);
    return end_work(stream);
  }
  // What spoilt the capture has been reported.
  if (stream.capture->is_invalidated) throw Failure{cudaErrorStreamCaptureInvalidated};
  Graph& graph = *stream.capture->graph;
  check_new_node(call, graph, *task);
  const Node& node = graph.add(task, nodes_of(call, graph, stream.frontier.data(), stream.frontier.size()));
  stream.frontier = {node.as<cudaGraphNode_t>()};
}

void wait_for_stream(Call& call, Stream& stream) {
  if (stream.capture) {
    spoil(call, *stream.capture, cudaErrorStreamCaptureUnsupported, "waits for a stream that is being captured");
  }
  check_implicit_dependency(call, stream);
  runtime().scheduler.wait_for(work_before_next(stream));
}

void wait_for_device(int device) {
  Runtime& state = runtime();
  state.scheduler.wait_for(state.devices[device].all_work);
  state.scheduler.order().prune(state.devices[device].all_work);
  state.scheduler.order().prune(state.devices[device].blocking_work);
}

void spoil(Call& call, Capture& capture, cudaError_t code, std::string_view reason) {
  capture.is_invalidated = true;
  call.fail(code, reason,
            "between `cudaStreamBeginCapture` and `cudaStreamEndCapture`, only put asynchronous work into the "
            "captured streams");
}

void forbid_during_capture(Call& call) {
  const ThreadState& thread = this_thread();
  if (thread.capture_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& capture : runtime().captures) {
    const bool both_global =
        capture->mode == cudaStreamCaptureModeGlobal && thread.capture_mode == cudaStreamCaptureModeGlobal;
    if (both_global || (capture->thread == thread.id && capture->mode != cudaStreamCaptureModeRelaxed)) {
      spoil(call, *capture, cudaErrorStreamCaptureUnsupported, "is called while a stream is being captured");
    }
  }
}

}  // namespace warpgrind::runtime
