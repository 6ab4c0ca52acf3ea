#include "core/streams.h"

#include <algorithm>

#include "core/context.h"
#include "core/graph_memory.h"

namespace warpgrind::core {
namespace {

using Kinds = StreamFacts::Kind;

class TimeTask final : public Task {
 public:
  TimeTask(const Task& record, std::shared_ptr<Event::Time> time) : Task(record), time_(std::move(time)) {}

  Progress advance(ActiveTask& /*run*/) const override {
    *time_ = std::chrono::steady_clock::now();
    return Progress::finished;
  }

 private:
  std::shared_ptr<Event::Time> time_;
};

std::shared_ptr<Stream> default_stream(Context& context, std::shared_ptr<Stream>& slot, Kinds kind) {
  if (!slot) slot = create_stream(context, kind);
  return slot;
}

}  // namespace

Capture* capture_in_the_way_of(const Stream& stream) {
  if (stream.kind() != Kinds::legacy) return nullptr;
  const auto blocks = [&](const auto& one) {
    return one->device == stream.device && one->kind() != Kinds::non_blocking;
  };
  for (const auto& capture : stream.context->captures) {
    if (std::ranges::any_of(capture->streams, blocks)) return capture.get();
  }
  return nullptr;
}

void check_implicit_dependency(Call& call, const Stream& stream) {
  if (Capture* capture = capture_in_the_way_of(stream)) {
    spoil(call, *capture, Error::capture_implicit, "uses the default stream while a stream is being captured");
  }
}

void EventTask::issue(Timeline& timeline) const {
  if (type_ == NodeType::event_wait) return timeline.clock.add(event->clock);
  event->time = std::make_shared<Event::Time>();
  event->capture.reset();
  event->was_captured = false;
  std::make_shared<TimeTask>(*this, event->time)->issue(timeline);
  event->clock = timeline.clock;
}

std::shared_ptr<Stream> create_stream(Context& context, StreamFacts::Kind kind) {
  auto stream = context.handles.create<Stream>(context.machine->create_stream_for_libraries());
  stream->timeline = {.id = context.scheduler.order().new_timeline(), .facts = std::make_shared<StreamFacts>(kind)};
  return stream;
}

std::shared_ptr<Stream> stream_of(Call& call, Handle handle) {
  DeviceState& device = call.context.current_device();
  if (handle == 0) handle = call.has_per_thread_default() ? per_thread_stream_handle : legacy_stream_handle;
  if (handle == legacy_stream_handle) return default_stream(call.context, device.legacy_stream, Kinds::legacy);
  if (handle != per_thread_stream_handle) return call.context.handles.get<Stream>(call, handle);
  return default_stream(call.context, device.per_thread_streams[this_thread().id], Kinds::per_thread);
}

StreamClock work_before_next(const Stream& stream) {
  const DeviceState& device = stream.context->devices[stream.device];
  StreamClock clock = stream.timeline.clock;
  clock.add(device.peer_copies);
  if (stream.kind() == Kinds::legacy) {
    clock.add(device.blocking_work);
  } else if (stream.kind() != Kinds::non_blocking && device.legacy_stream) {
    clock.add(device.legacy_stream->timeline.clock);
  }
  return clock;
}

void begin_work(Call& call, Stream& stream) {
  check_implicit_dependency(call, stream);
  stream.timeline.clock = work_before_next(stream);
}

void end_work(Stream& stream) {
  Scheduler& scheduler = stream.context->scheduler;
  DeviceState& device = stream.context->devices[stream.device];
  device.all_work.add(stream.timeline.clock);
  if (stream.kind() != Kinds::non_blocking) device.blocking_work.add(stream.timeline.clock);
  if (!scheduler.is_idle()) scheduler.settle();
}

void enqueue(Call& call, Stream& stream, const std::shared_ptr<const Task>& task) {
  if (!stream.capture) {
    begin_work(call, stream);
    task->issue(stream.timeline);
    return end_work(stream);
  }
  // What spoilt the capture has been reported.
  if (stream.capture->is_invalidated) throw Failure{Error::capture_invalidated};
  Graph& graph = *stream.capture->graph;
  check_new_node(call, graph, *task);
  const Node& node = graph.add(task, nodes_of(call, graph, stream.frontier));
  stream.frontier = {node.handle};
}

void wait_for_stream(Call& call, Stream& stream) {
  if (stream.capture) {
    spoil(call, *stream.capture, Error::capture_unsupported, "waits for a stream that is being captured");
  }
  check_implicit_dependency(call, stream);
  call.context.scheduler.wait_for(work_before_next(stream));
}

void wait_for_device(Context& context, int device) { context.scheduler.wait_for(context.devices[device].all_work); }

void spoil(Call& call, Capture& capture, Error code, const Text& reason) {
  capture.is_invalidated = true;
  call.fail(code, reason,
            code == Error::capture_unsupported || code == Error::capture_implicit
                ? "make this call before `cudaStreamBeginCapture` or after `cudaStreamEndCapture`; work that belongs "
                  "in the graph must go into a captured stream"
                : "");
}

void forbid_during_capture(Call& call) {
  const ThreadState& thread = this_thread();
  if (thread.capture_mode == CaptureMode::relaxed) return;
  for (const auto& capture : call.context.captures) {
    const bool both_global = capture->mode == CaptureMode::global && thread.capture_mode == CaptureMode::global;
    if (both_global || (capture->thread == thread.id && capture->mode != CaptureMode::relaxed)) {
      spoil(call, *capture, Error::capture_unsupported, "is called while a stream is being captured");
    }
  }
}

}  // namespace warpgrind::core
