#include <algorithm>

#include "api/cudart/serve.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

void create(Call& call, cudaEvent_t* handle, unsigned flags) {
  cudaEvent_t& result = call.at(handle);
  call.require_flags(flags,
                     {NAMED(cudaEventBlockingSync), NAMED(cudaEventDisableTiming), NAMED(cudaEventInterprocess)});
  call.require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0,
               "needs `cudaEventDisableTiming` with `cudaEventInterprocess`");
  const auto event = call.context.handles.create<Event>();
  event->flags = flags;
  result = event->as<cudaEvent_t>();
}

void record(Call& call, cudaEvent_t event_handle, cudaStream_t stream_handle, unsigned flags) {
  const auto event = call.context.handles.get<Event>(call, event_handle);
  const std::shared_ptr<Stream> stream = stream_at(call, stream_handle);
  call.require_flags(flags, {NAMED(cudaEventRecordExternal)});
  call.require(flags == 0 || stream->capture != nullptr, "takes `cudaEventRecordExternal` only in a capture",
               Error::illegal_state);
  call.require_that(event->device == stream->device, Error::invalid_handle,
                    "is given an event of device {} and a stream of device {}, which must be the same", event->device,
                    stream->device);
  if (stream->capture && flags == 0) {
    event->was_captured = true;
    event->capture = stream->capture;
    event->frontier = stream->frontier;
  } else {
    enqueue(call, *stream, std::make_shared<EventTask>(call, event, NodeType::event_record));
  }
}

// Null once the capture that the event was recorded in has ended.
std::shared_ptr<Capture> capture_of(const Event& event) {
  std::shared_ptr<Capture> capture = event.capture.lock();
  return capture && !capture->streams.empty() ? capture : nullptr;
}

void require_real_record(Call& call, const Event& event) {
  if (!event.was_captured) return;
  call.fail(Error::invalid_value, "is given an event that was last recorded in a capture which has ended",
            "record it again after launching the graph, or capture the record with `cudaEventRecordExternal`");
}

void join_capture(Call& call, const std::shared_ptr<Stream>& stream, const Event& event) {
  const std::shared_ptr<Capture> capture = capture_of(event);
  if (stream->kind() == StreamFacts::Kind::legacy) {
    spoil(call, *capture, Error::capture_implicit, "makes the default stream wait for captured work");
  }
  if (!stream->capture) {
    stream->capture = capture;
    capture->streams.push_back(stream);
  }
  if (stream->capture != capture) spoil(call, *capture, Error::capture_merge, "would merge two captures");
  for (const Handle node : event.frontier) stream->depend_on(node);
}

std::shared_ptr<Event> uncaptured_event(Call& call, cudaEvent_t handle) {
  auto event = call.context.handles.get<Event>(call, handle);
  if (const std::shared_ptr<Capture> capture = capture_of(*event)) {
    spoil(call, *capture, Error::captured_event, "is given an event that was recorded in a capture");
  }
  require_real_record(call, *event);
  return event;
}

StreamClock work_before(Call& call, cudaEvent_t handle) {
  const std::shared_ptr<Event> event = uncaptured_event(call, handle);
  forbid_during_capture(call);
  return event->clock;
}

const Event::Time& time_of(Call& call, cudaEvent_t handle, std::string_view which) {
  const std::shared_ptr<Event> event = uncaptured_event(call, handle);
  const std::string prefix = "is given " + std::string(which) + " event that ";
  if (!event->time) {
    call.fail(Error::invalid_handle, prefix + "was never recorded",
              "call `cudaEventRecord` on both events, and check that it is not the same one twice");
  }
  if ((event->flags & cudaEventDisableTiming) != 0) {
    call.fail(Error::invalid_handle, prefix + "keeps no time", "create it without `cudaEventDisableTiming`");
  }
  // No finding, since a program may ask until the answer is ready.
  if (call.context.scheduler.order().has_pending(event->clock)) {
    call.context.log.remark(
        "`cudaEventElapsedTime` is given an event that the host has not waited for; on a GPU it may fail with "
        "`cudaErrorNotReady` unless `cudaEventSynchronize` comes first");
  }
  if (!call.context.scheduler.has_run(event->clock)) throw Failure{Error::not_ready};
  return *event->time;
}

void elapsed_time(Call& call, float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  float& result = call.at(milliseconds);
  const Event::Time begin = time_of(call, start, "a start");
  result = std::chrono::duration<float, std::milli>(time_of(call, end, "an end") - begin).count();
  if (!call.context.machine->traits().is_hardware) {
    call.context.log.remark(
        "the times from `cudaEventElapsedTime` are those of checking on the CPU, and say nothing about a GPU, not even "
        "which of two kernels is faster");
  }
}

}  // namespace

WARPGRIND_API cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return serve([&](Call& call) { create(call, event, 0); });
}

WARPGRIND_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return serve([&](Call& call) { create(call, event, flags); });
}

WARPGRIND_API cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve([&](Call& call) { call.context.handles.destroy(call, *call.context.handles.get<Event>(call, event)); });
}

WARPGRIND_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return serve([&](Call& call) { record(call, event, stream, 0); });
}

WARPGRIND_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return serve([&](Call& call) { record(call, event, stream, flags); });
}

WARPGRIND_API cudaError_t cudaStreamWaitEvent(cudaStream_t stream_handle, cudaEvent_t event_handle, unsigned flags) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_at(call, stream_handle);
    const auto event = call.context.handles.get<Event>(call, event_handle);
    call.require_flags(flags, {NAMED(cudaEventWaitExternal)});
    call.require(flags == 0 || stream->capture != nullptr, "takes `cudaEventWaitExternal` only in a capture",
                 Error::illegal_state);
    if (flags == 0 && capture_of(*event)) return join_capture(call, stream, *event);
    if (flags == 0) require_real_record(call, *event);
    if (flags == 0 && stream->capture) {
      if (!event->time) return;
      spoil(call, *stream->capture, Error::capture_isolation, "makes captured work wait for work outside it");
    }
    enqueue(call, *stream, std::make_shared<EventTask>(call, event, NodeType::event_wait));
  });
}

WARPGRIND_API cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return serve([&](Call& call) { call.context.scheduler.wait_for(work_before(call, event)); });
}

WARPGRIND_API cudaError_t cudaEventQuery(cudaEvent_t event) {
  return serve([&](Call& call) {
    if (!call.context.scheduler.poll(work_before(call, event))) throw Failure{Error::not_ready};
  });
}

WARPGRIND_API cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return serve([&](Call& call) { elapsed_time(call, milliseconds, start, end); });
}

WARPGRIND_API cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return serve([&](Call& call) { elapsed_time(call, milliseconds, start, end); }, "cudaEventElapsedTime");
}

}  // namespace warpgrind::cudart
