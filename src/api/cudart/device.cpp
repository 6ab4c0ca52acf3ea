#include <bit>
#include <cstdio>
#include <cstring>

#include "api/cudart/presented_device.h"
#include "api/cudart/versions.h"
#include "core/modules.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

size_t& limit_of(Call& call, cudaLimit limit) {
  auto& limits = call.context.current_device().limits;
  call.require_between("the `cudaLimit`", static_cast<int>(limit), 0, std::ssize(limits) - 1);
  return limits[limit];
}

}  // namespace

void get_properties(Call& call, void* properties, int device, int cuda_major_version) {
  call.at(static_cast<char*>(properties), presented::size_of_properties(cuda_major_version));
  call.device(device);
  presented::write_properties(properties, cuda_major_version, *call.context.machine, device,
                              call.context.ledger.capacity());
}

WARPGRIND_API cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return serve([&](Call& call) {
    int& result = call.at(value);
    call.device(device);
    const std::optional<int> known = presented::attribute(*call.context.machine, attribute, device);
    call.require_that(known.has_value(), Error::invalid_value,
                      "is given the attribute {}, and takes only those that `cudaDeviceAttr` names",
                      static_cast<int>(attribute));
    result = *known;
  });
}

WARPGRIND_API cudaError_t cudaGetDeviceCount(int* count) {
  return serve([&](Call& call) { call.at(count) = static_cast<int>(call.context.devices.size()); });
}

WARPGRIND_API cudaError_t cudaGetDevice(int* device) {
  return serve([&](Call& call) { call.at(device) = this_thread().device; });
}

WARPGRIND_API cudaError_t cudaSetDevice(int device) {
  return serve([&](Call& call) {
    call.device(device);
    this_thread().device = device;
  });
}

WARPGRIND_API cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return serve([&](Call& call) {
    DeviceState& state = call.device(device);
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) state.flags = device_flags;
  });
}

// All devices are alike.
WARPGRIND_API cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return serve([&](Call& call) {
    call.at(wanted);
    call.at(device) = 0;
  });
}

WARPGRIND_API cudaError_t cudaSetValidDevices(int* devices, int count) {
  return serve([&](Call& call) {
    call.require_between("the count", count, 0);
    for (const int device : std::span(count != 0 ? &call.at(devices, count) : devices, count)) {
      call.device(device);
    }
    if (count != 0) this_thread().device = devices[0];
  });
}

WARPGRIND_API cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return serve([&](Call& call) {
    call.require_flags(flags, {NAMED(cudaDeviceMask)});
    call.require_one_of("the way of scheduling", flags & cudaDeviceScheduleMask,
                        {NAMED(cudaDeviceScheduleAuto), NAMED(cudaDeviceScheduleSpin), NAMED(cudaDeviceScheduleYield),
                         NAMED(cudaDeviceScheduleBlockingSync)});
    call.context.current_device().flags = flags;
  });
}

WARPGRIND_API cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return serve([&](Call& call) { call.at(flags) = call.context.current_device().flags | cudaDeviceMapHost; });
}

WARPGRIND_API cudaError_t cudaDeviceSynchronize() {
  return serve([&](Call& call) {
    for (const auto& capture : call.context.captures) {
      if (capture->graph->device != this_thread().device) continue;
      spoil(call, *capture, Error::capture_unsupported, "is called while a stream is being captured");
    }
    wait_for_device(call.context, this_thread().device);
  });
}

WARPGRIND_API cudaError_t cudaDeviceReset() {
  return serve([&](Call& call) {
    call.context.reset_device(call, this_thread().device);
    forget_last_error();
  });
}

WARPGRIND_API cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve([&](Call& call) {
    constexpr size_t largest_stack = 512 << 10;
    call.require_that(limit != cudaLimitStackSize || value <= largest_stack, Error::invalid_value,
                      "asks for {} bytes of stack a thread, and at most {} are allowed", value, largest_stack);
    constexpr size_t largest_fetch = 128;
    call.require_that(limit != cudaLimitMaxL2FetchGranularity || value <= largest_fetch, Error::invalid_value,
                      "asks for fetches of {} bytes, and at most {} are allowed", value, largest_fetch);
    forbid_during_capture(call);
    const DeviceState& device = call.context.current_device();
    if ((limit == cudaLimitMallocHeapSize && device.has_used_heap) ||
        (limit == cudaLimitPrintfFifoSize && device.has_used_printf)) {
      call.fail(Error::invalid_value,
                limit == cudaLimitMallocHeapSize
                    ? "sizes the heap after a kernel that uses `malloc` or `free` has been launched"
                    : "sizes the buffer of `printf` after a kernel that prints has been launched",
                "set this limit once, before the first launch");
    }
    limit_of(call, limit) = value;
    if (limit == cudaLimitStackSize) wait_for_device(call.context, this_thread().device);
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return serve([&](Call& call) { call.at(value) = limit_of(call, limit); });
}

WARPGRIND_API cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return serve([&](Call& call) {
    call.require_one_of("the preference", config,
                        {NAMED(cudaFuncCachePreferNone), NAMED(cudaFuncCachePreferShared), NAMED(cudaFuncCachePreferL1),
                         NAMED(cudaFuncCachePreferEqual)});
    call.context.current_device().cache_preference = config;
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return serve([&](Call& call) {
    call.at(config) = static_cast<cudaFuncCache>(call.context.current_device().cache_preference);
  });
}

// Banks are four bytes wide, whatever is asked for.
WARPGRIND_API cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*config*/) {
  return serve([](Call&) {});
}

WARPGRIND_API cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return serve([&](Call& call) { call.at(config) = cudaSharedMemBankSizeFourByte; });
}

WARPGRIND_API cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return serve([&](Call& call) {
    call.give_if_wanted(least, presented::least_priority);
    call.give_if_wanted(greatest, presented::greatest_priority);
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return serve([&](Call& call) {
    call.require_between("the length", length, 1);
    call.device(device);
    std::snprintf(&call.at(text, length), length, "0000:%02X:00.0",
                  *presented::attribute(*call.context.machine, cudaDevAttrPciBusId, device));
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return serve([&](Call& call) {
    const char* first = std::strchr(&call.at(text), ':');
    call.require(first != nullptr, "is given no PCI bus id");
    const char* bus = first != std::strrchr(text, ':') ? first + 1 : text;
    const int index = static_cast<int>(std::strtol(bus, nullptr, 16)) -
                      *presented::attribute(*call.context.machine, cudaDevAttrPciBusId, 0);
    call.device(index);
    call.at(device) = index;
  });
}

WARPGRIND_API cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return serve([&](Call& call) {
    call.device(device);
    call.device(peer);
    call.at(can) = device != peer ? 1 : 0;
  });
}

WARPGRIND_API cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return serve([&](Call& call) {
    call.device(peer);
    call.require_flags(flags, {});
    call.require_that(peer != this_thread().device, Error::peer_access_unsupported,
                      "is given device {}, which is the current one, and needs another", peer);
    // Programs try this without knowing, and pass over the code.
    if (!call.context.current_device().peers.insert(peer).second) throw Failure{Error::peer_access_already_enabled};
  });
}

WARPGRIND_API cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return serve([&](Call& call) {
    call.device(peer);
    if (call.context.current_device().peers.erase(peer) == 0) throw Failure{Error::peer_access_not_enabled};
  });
}

WARPGRIND_API cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  return serve([&](Call& call) {
    call.device(from);
    call.device(to);
    call.require_that(from != to, Error::invalid_device, "is given device {} twice, and needs two different ones",
                      from);
    const bool holds = attribute == cudaDevP2PAttrAccessSupported || attribute == cudaDevP2PAttrNativeAtomicSupported ||
                       attribute == cudaDevP2PAttrCudaArrayAccessSupported;
    call.at(value) = holds ? 1 : 0;
  });
}

WARPGRIND_API cudaError_t cudaDriverGetVersion(int* number) {
  return serve([&](Call& call) { call.at(number) = toolkit_version(); });
}

WARPGRIND_API cudaError_t cudaRuntimeGetVersion(int* number) {
  return serve([&](Call& call) { call.at(number) = toolkit_version(); });
}

// There is no cache to reset and no profiler to tell.
WARPGRIND_API cudaError_t cudaCtxResetPersistingL2Cache() {
  return serve([](Call&) {});
}
WARPGRIND_API cudaError_t cudaProfilerStart() {
  return serve([](Call&) {});
}
WARPGRIND_API cudaError_t cudaProfilerStop() {
  return serve([](Call&) {});
}

}  // namespace warpgrind::cudart
