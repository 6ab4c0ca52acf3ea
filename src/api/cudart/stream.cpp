#include <algorithm>

#include "api/cudart/presented_device.h"
#include "core/context.h"
#include "core/host_task.h"
#include "core/streams.h"

namespace warpgrind::runtime {
namespace {

using Kinds = StreamFacts::Kind;

void create(Call& call, cudaStream_t* handle, unsigned flags, int priority) {
  cudaStream_t& result = call.at(handle);
  call.require_flags(flags, cudaStreamNonBlocking);
  const std::shared_ptr<Stream> stream = create_stream(flags != 0 ? Kinds::non_blocking : Kinds::blocking);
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
  return serve([&](Call& call) { runtime().handles.destroy(call, *runtime().handles.get<Stream>(call, stream)); });
}

WARPGRIND_API cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return serve([&](Call& call) {
    forbid_during_capture(call);
    wait_for_stream(call, *stream_of(call, stream));
  });
}

WARPGRIND_API cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_of(call, handle);
    if (stream->capture) wait_for_stream(call, *stream);
    check_implicit_dependency(call, *stream);
    forbid_during_capture(call);
    if (!runtime().scheduler.poll(work_before_next(*stream))) throw Failure{cudaErrorNotReady};
  });
}

WARPGRIND_API cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve([&](Call& call) {
    call.at(flags) = stream_of(call, stream)->kind() == Kinds::non_blocking ? cudaStreamNonBlocking : cudaStreamDefault;
  });
}

WARPGRIND_API cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return serve([&](Call& call) { call.at(priority) = stream_of(call, stream)->priority; });
}

WARPGRIND_API cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve([&](Call& call) { call.at(id) = stream_of(call, stream)->lane.timeline; });
}

WARPGRIND_API cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return serve([&](Call& call) { call.at(device) = stream_of(call, stream)->device; });
}

WARPGRIND_API cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                                 const cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) { stream_of(call, stream)->attributes[id] = call.at(value); });
}

WARPGRIND_API cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                                 cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) { call.at(value) = stream_of(call, stream)->attributes[id]; });
}

WARPGRIND_API cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return serve([&](Call& call) { stream_of(call, to)->attributes = stream_of(call, from)->attributes; });
}

WARPGRIND_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return serve([&](Call& call) {
    enqueue(call, *stream_of(call, stream), std::make_shared<HostTask>(call, cudaHostNodeParams{function, data}));
  });
}

WARPGRIND_API cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                                unsigned flags) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_of(call, handle);
    call.require_flags(flags, 0);
    call.require(callback != nullptr, "is given a null function");
    if (stream->capture) spoil(call, *stream->capture, cudaErrorStreamCaptureUnsupported, "cannot be captured");
    enqueue(call, *stream, std::make_shared<HostTask>(call, [=] { callback(handle, cudaSuccess, data); }));
  });
}

}  // namespace warpgrind::runtime
