#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "api/cudart/versions.h"

namespace warpgrind::cudart {
namespace {

// What a real runtime says of the codes that ours returns, and of those that programs often name.
const char* text_of(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidDevicePointer: return "invalid device pointer";
    case cudaErrorInvalidChannelDescriptor: return "invalid channel descriptor";
    case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
    case cudaErrorInvalidFilterSetting: return "linear filtering not supported for non-float type";
    case cudaErrorInvalidNormSetting: return "read as normalized float not supported for data type";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorNoKernelImageForDevice: return "no kernel image is available for execution on the device";
    case cudaErrorUnsupportedLimit: return "limit is not supported on this architecture";
    case cudaErrorPeerAccessUnsupported: return "peer access is not supported between these two devices";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorIllegalState: return "the operation cannot be performed in the present state";
    case cudaErrorSymbolNotFound: return "named symbol not found";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    case cudaErrorPeerAccessAlreadyEnabled: return "peer access is already enabled";
    case cudaErrorPeerAccessNotEnabled: return "peer access has not been enabled";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorHostMemoryAlreadyRegistered: return "part or all of the requested memory range is already mapped";
    case cudaErrorHostMemoryNotRegistered: return "pointer does not correspond to a registered memory region";
    case cudaErrorMisalignedAddress: return "misaligned address";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotPermitted: return "operation not permitted";
    case cudaErrorNotSupported: return "operation not supported";
    case cudaErrorStreamCaptureUnsupported: return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated: return "operation failed due to a previous error during capture";
    case cudaErrorStreamCaptureMerge: return "operation would result in a merge of separate capture sequences";
    case cudaErrorStreamCaptureUnmatched: return "capture was not ended in the same stream as it began";
    case cudaErrorStreamCaptureUnjoined: return "capturing stream has unjoined work";
    case cudaErrorStreamCaptureIsolation: return "dependency created on uncaptured work in another stream";
    case cudaErrorStreamCaptureImplicit:
      return "operation would make the legacy stream depend on a capturing blocking stream";
    case cudaErrorCapturedEvent: return "operation not permitted on an event last recorded in a capturing stream";
    case cudaErrorStreamCaptureWrongThread:
      return "attempt to terminate a thread-local capture sequence from another thread";
    case cudaErrorGraphExecUpdateFailure:
      return "the graph update was not performed because it included changes which violated constraints specific to "
             "instantiated graph update";
    case cudaErrorUnknown: return "unknown error";
    default: return nullptr;
  }
}

[[gnu::tls_model("initial-exec")]] thread_local constinit cudaError_t last_error = cudaSuccess;

// The build lists every enumerator of the toolkit's header in this file.
const char* error_name(cudaError_t error) {
  static constexpr auto names = std::to_array<std::pair<int, const char*>>({
      {cudaSuccess, "cudaSuccess"},
#define WARPGRIND_ERROR(name, number) {number, #name},
#include "error_names.inc"
  });
  const auto* known = std::ranges::find(names, error, &std::pair<int, const char*>::first);
  return known != names.end() ? known->second : "unrecognized error code";
}

}  // namespace

cudaError_t code_of(Error error) {
  switch (error) {
    case Error::none: break;
    case Error::already_registered: return cudaErrorHostMemoryAlreadyRegistered;
    case Error::capture_implicit: return cudaErrorStreamCaptureImplicit;
    case Error::capture_invalidated: return cudaErrorStreamCaptureInvalidated;
    case Error::capture_isolation: return cudaErrorStreamCaptureIsolation;
    case Error::capture_merge: return cudaErrorStreamCaptureMerge;
    case Error::capture_unjoined: return cudaErrorStreamCaptureUnjoined;
    case Error::capture_unmatched: return cudaErrorStreamCaptureUnmatched;
    case Error::capture_unsupported: return cudaErrorStreamCaptureUnsupported;
    case Error::capture_wrong_thread: return cudaErrorStreamCaptureWrongThread;
    case Error::invalid_cluster_size: return cudaErrorInvalidClusterSize;
    case Error::captured_event: return cudaErrorCapturedEvent;
    case Error::cooperative_launch_too_large: return cudaErrorCooperativeLaunchTooLarge;
    case Error::failed_assertion: return cudaErrorAssert;
    case Error::graph_update_failed: return cudaErrorGraphExecUpdateFailure;
    case Error::illegal_address: return cudaErrorIllegalAddress;
    case Error::illegal_state: return cudaErrorIllegalState;
    case Error::invalid_channel_descriptor: return cudaErrorInvalidChannelDescriptor;
    case Error::invalid_context: return cudaErrorDeviceUninitialized;
    case Error::not_found: return cudaErrorSymbolNotFound;
    case Error::invalid_device: return cudaErrorInvalidDevice;
    case Error::invalid_device_function: return cudaErrorInvalidDeviceFunction;
    case Error::invalid_direction: return cudaErrorInvalidMemcpyDirection;
    case Error::invalid_filter_setting: return cudaErrorInvalidFilterSetting;
    case Error::invalid_handle: return cudaErrorInvalidResourceHandle;
    case Error::invalid_norm_setting: return cudaErrorInvalidNormSetting;
    case Error::invalid_pitch: return cudaErrorInvalidPitchValue;
    case Error::invalid_symbol: return cudaErrorInvalidSymbol;
    case Error::invalid_value: return cudaErrorInvalidValue;
    case Error::launch_failed: return cudaErrorLaunchFailure;
    case Error::misaligned_address: return cudaErrorMisalignedAddress;
    case Error::missing_configuration: return cudaErrorMissingConfiguration;
    case Error::no_device_code: return cudaErrorNoKernelImageForDevice;
    case Error::not_initialized: return cudaErrorInitializationError;
    case Error::not_permitted: return cudaErrorNotPermitted;
    case Error::not_ready: return cudaErrorNotReady;
    case Error::not_registered: return cudaErrorHostMemoryNotRegistered;
    case Error::not_supported: return cudaErrorNotSupported;
    case Error::operating_system: return cudaErrorOperatingSystem;
    case Error::out_of_memory: return cudaErrorMemoryAllocation;
    case Error::peer_access_already_enabled: return cudaErrorPeerAccessAlreadyEnabled;
    case Error::peer_access_not_enabled: return cudaErrorPeerAccessNotEnabled;
    case Error::peer_access_unsupported: return cudaErrorPeerAccessUnsupported;
    // Measured with CUDA 13; earlier versions document the other.
    case Error::invalid_launch: return is_before_cuda_13() ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

const Api runtime_api{[](Error error) { return fmt::format("fails with `{}`", error_name(code_of(error))); }};

cudaError_t result_of(Error error) {
  if (error != Error::none && error != Error::not_ready && !api::Guise::is_worn()) last_error = code_of(error);
  return code_of(error);
}

void forget_last_error() { last_error = cudaSuccess; }

WARPGRIND_API cudaError_t cudaGetLastError() {
  const Context* context = api::started_context();
  return std::exchange(last_error, code_of(context != nullptr ? context->sticky_error.load() : Error::none));
}

WARPGRIND_API cudaError_t cudaPeekAtLastError() { return last_error; }

WARPGRIND_API const char* cudaGetErrorName(cudaError_t error) { return error_name(error); }

WARPGRIND_API const char* cudaGetErrorString(cudaError_t error) {
  const char* text = text_of(error);
  return text != nullptr ? text : error_name(error);
}

}  // namespace warpgrind::cudart
