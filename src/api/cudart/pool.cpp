// Stream-ordered allocation. A pool keeps accounts only: addresses are not reused, so that a stale one is caught.
#include "api/cudart/serve.h"
#include "core/memory_tasks.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

std::shared_ptr<Pool> pool_of(Call& call, cudaMemPool_t handle) { return call.context.handles.get<Pool>(call, handle); }

std::shared_ptr<Pool> current_pool(Call& call, int device) {
  const std::shared_ptr<Pool>& chosen = call.device(device).current_pool;
  return chosen ? chosen : default_pool(call.context, device);
}

void allocate(Call& call, void** pointer, size_t size, const std::shared_ptr<Pool>& pool, Stream& stream) {
  void*& result = call.at(pointer);
  result = nullptr;
  if (size == 0) return;
  const bool in_graph = stream.capture != nullptr;
  if (!in_graph) forbid_during_capture(call);
  const auto task =
      std::make_shared<AllocateTask>(call, size, in_graph ? graph_pool(call.context, pool->device) : pool, in_graph);
  enqueue(call, stream, task);
  result = pointer_to(task->allocation().base);
}

bool is_policy(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

}  // namespace

WARPGRIND_API cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t handle) {
  return serve([&](Call& call) {
    const std::shared_ptr<Stream> stream = stream_at(call, handle);
    allocate(call, pointer, size, current_pool(call, stream->device), *stream);
  });
}

WARPGRIND_API cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool,
                                                  cudaStream_t stream) {
  return serve([&](Call& call) { allocate(call, pointer, size, pool_of(call, pool), *stream_at(call, stream)); });
}

WARPGRIND_API cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return serve([&](Call& call) {
    if (pointer == nullptr) return;
    if (!stream_at(call, stream)->capture) forbid_during_capture(call);
    enqueue(call, *stream_at(call, stream), std::make_shared<FreeTask>(call, pointer));
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return serve([&](Call& call) {
    call.device(device);
    call.at(pool) = default_pool(call.context, device)->as<cudaMemPool_t>();
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return serve([&](Call& call) { call.at(pool) = current_pool(call, device)->as<cudaMemPool_t>(); });
}

WARPGRIND_API cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t handle) {
  return serve([&](Call& call) {
    DeviceState& state = call.device(device);
    call.require_that(pool_of(call, handle)->device == device, Error::invalid_value,
                      "is given a pool of device {}, and needs one of device {}", pool_of(call, handle)->device,
                      device);
    state.current_pool = pool_of(call, handle);
  });
}

WARPGRIND_API cudaError_t cudaMemPoolCreate(cudaMemPool_t* handle, const cudaMemPoolProps* properties) {
  return serve([&](Call& call) {
    cudaMemPool_t& result = call.at(handle);
    call.require(call.at(properties).allocType != cudaMemAllocationTypeInvalid, "needs `cudaMemAllocationTypePinned`");
    if (properties->handleTypes != cudaMemHandleTypeNone) call.unsupported("for sharing between processes");
    const bool on_device = properties->location.type == cudaMemLocationTypeDevice;
    if (on_device) call.device(properties->location.id);
    const auto pool = call.context.handles.create<Pool>();
    pool->max_size = properties->maxSize;
    if (on_device) pool->device = properties->location.id;
    if (!on_device) pool->kind = MemoryKind::pinned;
    if (properties->allocType != cudaMemAllocationTypePinned) pool->kind = MemoryKind::managed;
    result = pool->as<cudaMemPool_t>();
  });
}

WARPGRIND_API cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return serve([&](Call& call) {
    const std::shared_ptr<Pool> pool = pool_of(call, handle);
    call.require(!pool->is_default, "is given a device's default pool");
    std::shared_ptr<Pool>& chosen = call.context.devices[pool->device].current_pool;
    if (chosen == pool) chosen = nullptr;
    call.context.handles.destroy(call, *pool);
  });
}

WARPGRIND_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_to_keep*/) {
  return serve([&](Call& call) { pool_of(call, pool); });
}

WARPGRIND_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return serve([&](Call& call) {
    const std::shared_ptr<Pool> pool = pool_of(call, handle);
    const uint64_t number =
        is_policy(attribute) ? call.at(static_cast<const int*>(value)) : call.at(static_cast<const uint64_t*>(value));
    if (attribute <= cudaMemPoolAttrReleaseThreshold) {
      pool->attributes[attribute] = number;
      return;
    }
    call.require(
        number == 0 && (attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh),
        "can only reset a high-water mark, to 0");
    pool->most_used = pool->used;
  });
}

WARPGRIND_API cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return serve([&](Call& call) {
    const std::shared_ptr<Pool> pool = pool_of(call, handle);
    if (is_policy(attribute)) {
      call.at(static_cast<int*>(value)) = static_cast<int>(pool->attributes.try_emplace(attribute, 1).first->second);
      return;
    }
    uint64_t& result = call.at(static_cast<uint64_t*>(value));
    switch (attribute) {
      case cudaMemPoolAttrReleaseThreshold: result = pool->attributes[attribute]; break;
      case cudaMemPoolAttrReservedMemCurrent:
      case cudaMemPoolAttrUsedMemCurrent: result = pool->used; break;
      case cudaMemPoolAttrReservedMemHigh:
      case cudaMemPoolAttrUsedMemHigh: result = pool->most_used; break;
      default:
        call.fail(Error::invalid_value,
                  compose("is given the `cudaMemPoolAttr` {}, and takes only 1 to 8", static_cast<int>(attribute)));
    }
  });
}

WARPGRIND_API cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* grants, size_t count) {
  return serve([&](Call& call) {
    const std::shared_ptr<Pool> pool = pool_of(call, handle);
    for (size_t i = 0; i < count; ++i) {
      const auto& [location, flags] = call.at(grants + i);
      call.device(location.id);
      call.require(
          location.id != pool->device || pool->kind != MemoryKind::device || flags == cudaMemAccessFlagsProtReadWrite,
          "cannot take access away from the pool's own device", Error::invalid_device);
      pool->peers.erase(location.id);
      if (flags != cudaMemAccessFlagsProtNone) pool->peers.insert(location.id);
    }
  });
}

WARPGRIND_API cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle,
                                               cudaMemLocation* location) {
  return serve([&](Call& call) {
    const std::shared_ptr<Pool> pool = pool_of(call, handle);
    const int device = call.at(location).id;
    const bool granted = device == pool->device || pool->peers.contains(device);
    call.at(flags) = granted ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

WARPGRIND_API cudaError_t cudaDeviceGraphMemTrim(int device) {
  return serve([&](Call& call) { call.device(device); });
}

WARPGRIND_API cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return serve([&](Call& call) {
    call.device(device);
    const std::shared_ptr<Pool> pool = graph_pool(call.context, device);
    const bool highest = attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
    call.at(static_cast<uint64_t*>(value)) = highest ? pool->most_used : pool->used;
  });
}

WARPGRIND_API cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType /*attribute*/,
                                                         void* value) {
  return serve([&](Call& call) {
    call.device(device);
    call.require(call.at(static_cast<const uint64_t*>(value)) == 0, "can only reset a high-water mark, to 0");
    graph_pool(call.context, device)->most_used = graph_pool(call.context, device)->used;
  });
}

}  // namespace warpgrind::cudart
