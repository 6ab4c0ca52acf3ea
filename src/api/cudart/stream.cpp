#include <algorithm>
#include <bit>

#include "api/cudart/presented_device.h"
#include "api/cudart/serve.h"
#include "core/host_task.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

using Kinds = StreamFacts::Kind;

void create(Call& call, cudaStream_t* handle, unsigned flags, int priority) {
  cudaStream_t& result = call.at(handle);
  call.require_flags(flags, {NAMED(cudaStreamNonBlocking)});
  const std::shared_ptr<Stream> stream =
      create_stream(call.context, flags != 0 ? Kinds::non_blocking : Kinds::blocking);
  stream->priority = std::clamp(priority, presented::greatest_priority, presented::least_priority);
  result = stream->as<cudaStream_t>();
}

}  // namespace

WARPGRIND_API cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return serve([&](Call& call) { create(call, stream, 0, 0); });
}

WARPGRIND_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return serve([&](Call& call) { create(call, stream, flags, 0); });
}

WARPGRIND_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return serve([&](Call& call) { create(call, stream, flags, priority); });
}

WARPGRIND_API cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return serve(
      [&](Call& call) { call.context.handles.destroy(call, *call.context.handles.get<Stream>(call, stream)); });
}

WARPGRIND_API cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return serve([&](Call& call) {
    forbid_during_capture(call);
    wait_for_stream(call, *stream_at(call, stream));
  });
}

WARPGRIND_API cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_at(call, handle);
    if (stream->capture) wait_for_stream(call, *stream);
    check_implicit_dependency(call, *stream);
    forbid_during_capture(call);
    if (!call.context.scheduler.poll(work_before_next(*stream))) throw Failure{Error::not_ready};
  });
}

WARPGRIND_API cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve([&](Call& call) {
    call.at(flags) = stream_at(call, stream)->kind() == Kinds::non_blocking ? cudaStreamNonBlocking : cudaStreamDefault;
  });
}

WARPGRIND_API cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return serve([&](Call& call) { call.at(priority) = stream_at(call, stream)->priority; });
}

WARPGRIND_API cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve([&](Call& call) { call.at(id) = stream_at(call, stream)->timeline.id; });
}

WARPGRIND_API cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return serve([&](Call& call) { call.at(device) = stream_at(call, stream)->device; });
}

WARPGRIND_API cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                                 const cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) {
    stream_at(call, stream)->attributes[id] = std::bit_cast<Attributes::mapped_type>(call.at(value));
  });
}

WARPGRIND_API cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                                 cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) {
    call.at(value) = std::bit_cast<cudaLaunchAttributeValue>(stream_at(call, stream)->attributes[id]);
  });
}

WARPGRIND_API cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return serve([&](Call& call) { stream_at(call, to)->attributes = stream_at(call, from)->attributes; });
}

WARPGRIND_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return serve([&](Call& call) {
    enqueue(call, *stream_at(call, stream), std::make_shared<HostTask>(call, HostTask::Callback{function, data}));
  });
}

WARPGRIND_API cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                                unsigned flags) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_at(call, handle);
    call.require_flags(flags, {});
    call.require(callback != nullptr, "is given a null function");
    if (stream->capture) spoil(call, *stream->capture, Error::capture_unsupported, "cannot be captured");
    enqueue(call, *stream, std::make_shared<HostTask>(call, [=] { callback(handle, cudaSuccess, data); }));
  });
}

}  // namespace warpgrind::cudart
