// Devices and contexts. All contexts of a device share its state, so one's memory is not refused in another.
#include <cstdio>
#include <cstring>
#include <map>

#include "api/cudart/presented_device.h"
#include "api/cudart/versions.h"
#include "api/driver/serve.h"

namespace warpgrind::driver {
namespace {

struct DriverContext : Resource {
  static constexpr std::string_view noun = "a context";
  static constexpr Error bad_handle = Error::invalid_context;
  bool survives_reset() const override { return true; }
};

struct Contexts {
  Handle primary = 0;
  int users = 0;  // Retains of the primary context, and other contexts.
};

// These need the context's lock.
bool has_initialised = false;
bool runtime_is_in_use = false;
std::map<int, Contexts>& contexts_by_device() {
  static auto& all = *new std::map<int, Contexts>;
  return all;
}

std::vector<Handle>& pushed_contexts() {
  // Never destroyed: programs call CUDA from static destructors.
  thread_local auto& stack = *new std::vector<Handle>;
  return stack;
}

Handle make_context(Call& call, int device) {
  call.device(device);
  const auto context = call.context.handles.create<DriverContext>();
  context->device = device;
  return context->handle;
}

Handle primary_context(Call& call, int device) {
  Handle& primary = contexts_by_device()[device].primary;
  if (primary == 0) primary = make_context(call, device);
  return primary;
}

// `cudaSetDevice` makes another context current too.
Handle current(Call& call) {
  const std::vector<Handle>& stack = pushed_contexts();
  const auto top = stack.empty() ? nullptr : call.context.handles.find<DriverContext>(stack.back());
  if (top && top->device == this_thread().device) return top->handle;
  return this_thread().has_used_runtime ? primary_context(call, this_thread().device) : 0;
}

void push(Call& call, Handle context) {
  this_thread().device = call.context.handles.get<DriverContext>(call, context)->device;
  pushed_contexts().push_back(context);
}

Handle pop(Call& call) {
  const Handle popped = current(call);
  std::vector<Handle>& stack = pushed_contexts();
  if (!stack.empty()) stack.pop_back();
  if (const auto next = stack.empty() ? nullptr : call.context.handles.find<DriverContext>(stack.back()))
    this_thread().device = next->device;
  if (stack.empty()) this_thread().has_used_runtime = false;
  return popped;
}

void create(Call& call, CUcontext* result, int device) {
  const Handle context = make_context(call, device);
  call.at(result) = std::bit_cast<CUcontext>(context);
  ++contexts_by_device()[device].users;
  push(call, context);
}

// The last user takes all memory along, unless the runtime has a share in it.
void release(Call& call, int device) {
  call.device(device);
  int& users = contexts_by_device()[device].users;
  call.require(users > 0, "releases a context that is not retained", Error::invalid_context);
  if (--users == 0 && !runtime_is_in_use) call.context.reset_device(call, device);
}

void destroy(Call& call, CUcontext handle) {
  const auto context = call.context.handles.get<DriverContext>(call, handle);
  if (current(call) == context->handle) pop(call);
  call.context.handles.destroy(call, *context);
  release(call, context->device);
}

int device_of(Call& call, CUcontext context) {
  if (context == nullptr) current_context(call);
  return context == nullptr ? this_thread().device : call.context.handles.get<DriverContext>(call, context)->device;
}

cudaDeviceProp properties_of(Call& call, int device) {
  cudaDeviceProp properties{};
  get_properties(call, &properties, device, CUDART_VERSION / 1000);
  return properties;
}

cudaError_t on_device_of(CUcontext context, cudaError_t (*action)(int device, unsigned flags), unsigned flags) {
  int device = 0;
  const cudaError_t status = serve([&](Call& call) { device = device_of(call, context); });
  return status == cudaSuccess ? action(device, flags) : status;
}

}  // namespace

void nothing(Call& /*call*/) { runtime_is_in_use |= this_thread().has_used_runtime; }

void initialised(Call& call) {
  nothing(call);
  if (!has_initialised && !runtime_is_in_use)
    call.fail(Error::not_initialized, "is called before `cuInit`", "call `cuInit(0)` first");
}

void current_context(Call& call) {
  initialised(call);
  if (current(call) != 0) return;
  call.fail(Error::invalid_context, "is called by a thread with no current context",
            "call `cuDevicePrimaryCtxRetain` once, and `cuCtxSetCurrent` in each thread that uses the device");
}

// clang-format off
DRIVER_SERVES(cuInit, nothing, (unsigned flags), call.require_flags(flags, {}); has_initialised = true)
DRIVER_LIKE(cuDriverGetVersion, nothing, cudaDriverGetVersion)

DRIVER_LIKE(cuDeviceGetCount, initialised, cudaGetDeviceCount)
DRIVER_LIKE(cuDeviceGetAttribute, initialised, cudaDeviceGetAttribute)
DRIVER_LIKE(cuDeviceGetPCIBusId, initialised, cudaDeviceGetPCIBusId)
DRIVER_LIKE(cuDeviceGetByPCIBusId, initialised, cudaDeviceGetByPCIBusId)
DRIVER_LIKE(cuDeviceCanAccessPeer, initialised, cudaDeviceCanAccessPeer)
DRIVER_LIKE(cuDeviceGetP2PAttribute, initialised, cudaDeviceGetP2PAttribute)
DRIVER_SERVES(cuDeviceGet, initialised, (CUdevice* device, int number), call.device(number); call.at(device) = number)
DRIVER_SERVES(cuDeviceGetName, initialised, (char* name, int length, CUdevice device),
  call.require_between("the length", length, 1);
  std::snprintf(&call.at(name, length), length, "%s", properties_of(call, device).name))
DRIVER_SERVES(cuDeviceGetUuid_v2, initialised, (CUuuid* id, CUdevice device),
  call.at(id) = properties_of(call, device).uuid)
DRIVER(cuDeviceGetUuid, initialised, (CUuuid* id, CUdevice device), warpgrind_cuDeviceGetUuid_v2(id, device))
DRIVER_SERVES(cuDeviceTotalMem_v2, initialised, (size_t* bytes, CUdevice device),
  call.at(bytes) = properties_of(call, device).totalGlobalMem)
DRIVER_SERVES(cuDeviceComputeCapability, initialised, (int* major, int* minor, CUdevice device),
  call.at(major) = properties_of(call, device).major; call.at(minor) = properties_of(call, device).minor)

DRIVER_SERVES(cuDevicePrimaryCtxRetain, initialised, (CUcontext* context, CUdevice device),
  call.at(context) = std::bit_cast<CUcontext>(primary_context(call, device)); ++contexts_by_device()[device].users)
DRIVER_SERVES(cuDevicePrimaryCtxRelease_v2, initialised, (CUdevice device), release(call, device))
DRIVER_SERVES(cuDevicePrimaryCtxReset_v2, initialised, (CUdevice device),
  call.device(device); call.context.reset_device(call, device))
DRIVER_SERVES(cuDevicePrimaryCtxSetFlags_v2, initialised, (CUdevice device, unsigned flags),
  call.device(device).flags = flags)
DRIVER_SERVES(cuDevicePrimaryCtxGetState, initialised, (CUdevice device, unsigned* flags, int* is_active),
  call.at(flags) = call.device(device).flags;
  call.at(is_active) = runtime_is_in_use || contexts_by_device()[device].users > 0 ? 1 : 0)

DRIVER_SERVES(cuCtxCreate_v2, initialised, (CUcontext* context, unsigned /*flags*/, CUdevice device),
  create(call, context, device))
DRIVER_SERVES(cuCtxCreate_v4, initialised, (CUcontext* context, void* /*limits*/, unsigned /*flags*/, CUdevice device),
  create(call, context, device))
DRIVER_SERVES(cuCtxDestroy_v2, initialised, (CUcontext context), destroy(call, context))
DRIVER_SERVES(cuCtxPushCurrent_v2, initialised, (CUcontext context), push(call, address_of(context)))
DRIVER_SERVES(cuCtxPopCurrent_v2, current_context, (CUcontext* context),
  call.give_if_wanted(context, std::bit_cast<CUcontext>(pop(call))))
DRIVER_SERVES(cuCtxSetCurrent, initialised, (CUcontext context),
  if (context != nullptr) device_of(call, context);
  pop(call);
  if (context != nullptr) push(call, address_of(context)))
// Libraries ask these two to find out whether there is a context.
DRIVER_SERVES(cuCtxGetCurrent, nothing, (CUcontext* context),
  if (!has_initialised && !runtime_is_in_use) throw Failure{Error::not_initialized};
  call.at(context) = std::bit_cast<CUcontext>(current(call)))
DRIVER_SERVES(cuCtxGetDevice, nothing, (CUdevice* device),
  if (current(call) == 0) throw Failure{Error::invalid_context};
  call.at(device) = this_thread().device)
DRIVER_SERVES(cuCtxGetDevice_v2, initialised, (CUdevice* device, CUcontext context),
  call.at(device) = device_of(call, context))
DRIVER_SERVES(cuCtxGetId, initialised, (CUcontext context, unsigned long long* id),
  device_of(call, context); call.at(id) = context != nullptr ? address_of(context) : current(call))
DRIVER_SERVES(cuCtxGetApiVersion, initialised, (CUcontext context, unsigned* version),
  device_of(call, context); call.at(version) = 3020)
DRIVER_SERVES(cuStreamGetCtx, current_context, (CUstream stream, CUcontext* context),
  const int device = stream_at(call, stream)->device;
  call.at(context) = std::bit_cast<CUcontext>(device == this_thread().device ? current(call) : primary_context(call, device)))
DRIVER_SERVES(cuCtxSynchronize_v2, initialised, (CUcontext context), wait_for_device(call.context, device_of(call, context)))
DRIVER_LIKE(cuCtxSynchronize, current_context, cudaDeviceSynchronize)
DRIVER_LIKE(cuCtxGetFlags, current_context, cudaGetDeviceFlags)
DRIVER_LIKE(cuCtxGetLimit, current_context, cudaDeviceGetLimit)
DRIVER_LIKE(cuCtxSetLimit, current_context, cudaDeviceSetLimit)
DRIVER_LIKE(cuCtxGetCacheConfig, current_context, cudaDeviceGetCacheConfig)
DRIVER_LIKE(cuCtxSetCacheConfig, current_context, cudaDeviceSetCacheConfig)
DRIVER_LIKE(cuCtxGetStreamPriorityRange, current_context, cudaDeviceGetStreamPriorityRange)
DRIVER(cuCtxEnablePeerAccess, current_context, (CUcontext peer, unsigned flags),
  on_device_of(peer, cudaDeviceEnablePeerAccess, flags))
DRIVER(cuCtxDisablePeerAccess, current_context, (CUcontext peer),
  on_device_of(peer, [](int device, unsigned) { return cudaDeviceDisablePeerAccess(device); }, 0))
DRIVER_SERVES(cuProfilerStart, current_context, ())
DRIVER_SERVES(cuProfilerStop, current_context, ())
// clang-format on

}  // namespace warpgrind::driver
