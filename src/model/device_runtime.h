// The CUDA runtime in device code. Most of it is PTX of our own, which any device can run.
#pragma once

#include <string_view>

#include "ptx/module.h"

namespace warpgrind {

// A device supplies these, and `device_launch_name`.
inline constexpr std::string_view parameter_buffer_name = "__cudaCDP2GetParameterBufferV2";
inline constexpr std::string_view record_event_name = "__cudaCDP2EventRecord";
inline constexpr std::string_view wait_for_event_name = "__cudaCDP2StreamWaitEvent";
inline constexpr std::string_view last_error_name = "__cudaCDP2GetLastError";
inline constexpr std::string_view peek_at_error_name = "__cudaCDP2PeekAtLastError";

// Adds the rest to a module that calls any of it.
ptx::Module with_device_runtime(ptx::Module module);

}  // namespace warpgrind
