#pragma once

#include <cstdint>

namespace warpgrind::core {

// Why a call fails. Each API maps these to its own codes.
enum class Error : uint8_t {
  none,
  already_registered,
  capture_implicit,
  capture_invalidated,
  capture_isolation,
  capture_merge,
  capture_unjoined,
  capture_unmatched,
  capture_unsupported,
  capture_wrong_thread,
  captured_event,
  cooperative_launch_too_large,
  failed_assertion,
  graph_update_failed,
  illegal_address,
  illegal_state,
  invalid_channel_descriptor,
  invalid_cluster_size,
  invalid_context,
  invalid_device,
  invalid_device_function,
  invalid_direction,
  invalid_filter_setting,
  invalid_handle,
  invalid_launch,
  invalid_norm_setting,
  invalid_pitch,
  invalid_symbol,
  invalid_value,
  launch_failed,
  misaligned_address,
  missing_configuration,
  no_device_code,
  not_found,
  not_initialized,
  not_permitted,
  not_ready,
  not_registered,
  not_supported,
  operating_system,
  out_of_memory,
  peer_access_already_enabled,
  peer_access_not_enabled,
  peer_access_unsupported,
};

// Thrown to end a call, after any finding has been reported.
struct Failure {
  Error code;
};

}  // namespace warpgrind::core
