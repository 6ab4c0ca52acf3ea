// The checks on API calls and host accesses that keep no state, each in the file named above it. One that gives
// nothing has found nothing wrong.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "checks/api/operand.h"
#include "finding/finding.h"
#include "host/events.h"
#include "model/work.h"

namespace warpgrind::checks {

// invalid_pointer.cpp
std::optional<Finding> check_points_somewhere(const ApiCall& call, const Operand& operand);
// For calls that the device carries out, and that cannot reach ordinary host memory.
std::optional<Finding> check_reachable_from_device(const ApiCall& call, const Operand& operand, Kind kind);
std::optional<Finding> check_not_device_heap(const ApiCall& call, const Operand& operand);
Finding inaccessible_host_memory(const ApiCall& call, const host::Crash& crash);
Finding missing_peer_access(const Launch& launch, const MemoryUse& use);

// use_after_free.cpp
std::optional<Finding> check_not_freed(const ApiCall& call, const Operand& operand);
Finding host_use_after_free(const Allocation& allocation, const host::Crash& crash);

// copy_out_of_bounds.cpp
std::optional<Finding> check_pitch(const ApiCall& call, const Operand& operand);
std::optional<Finding> check_within_allocation(const ApiCall& call, const Operand& operand);
// For pageable memory of which only the first `existing` bytes may be touched. Only one of these will stand.
std::vector<Finding> host_side_overrun(const ApiCall& call, const Operand& operand, uint64_t existing);
// For what the call of a graph's node runs into when the graph is launched.
void blame_replay(const HostStack& launched_at, Finding& finding);
// For a graph's copy, whose operand lay in `variable` when the node was made.
std::optional<Finding> check_still_on_stack(const ApiCall& call, const Operand& operand, const host::Object& variable);

// overlapping_copy.cpp
std::optional<Finding> check_no_overlap(const ApiCall& call, const Operand& source, const Operand& destination);

// copy_direction.cpp
struct Direction {
  bool from_device = false;
  bool to_device = false;
};
// `is_symbol` tells that the operand in the device's place is the host's name for a `__device__` variable, and
// `holds_result` that a kernel has written to the operand that is on the device.
std::optional<Finding> check_direction(const ApiCall& call, const Operand& source, const Operand& destination,
                                       Direction stated, bool is_symbol, bool holds_result);

// invalid_free.cpp
// `kinds` is what the function can free; it is empty for the host's own `free` and `delete`.
std::optional<Finding> check_free(const ApiCall& call, Address address, std::span<const MemoryKind> kinds);
Finding host_heap_misuse(std::string_view sanitizers_name, Address address, const HostStack& stack);

// host_memory_error.cpp
Finding bad_host_access(const host::Access& access, uint64_t existing, const HostStack& stack);
Finding host_crash(const host::Crash& crash);

// device_pointer_on_host.cpp
Finding device_pointer_on_host(const Allocation& allocation, const host::Crash& crash);

// leak.cpp
std::vector<Finding> leaks(std::span<const std::shared_ptr<Allocation>> allocations);

// invalid_launch.cpp

// `dynamic_shared_bytes` is the request before it was cut to 32 bits.
std::optional<Finding> check_launch(const Launch& launch, uint64_t dynamic_shared_bytes, uint32_t dynamic_shared_limit);
std::optional<Finding> check_clusters(const Launch& launch, std::optional<Dim3> required, bool allows_large);
std::optional<Finding> check_cooperative_launch(const Launch& launch);

// lost_output.cpp
Finding lost_output(const Launch& launch, const Site* printed_at, std::string_view output);

}  // namespace warpgrind::checks
