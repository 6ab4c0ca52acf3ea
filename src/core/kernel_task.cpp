#include "core/kernel_task.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "api/cudart/presented_device.h"
#include "checks/api/checks.h"
#include "checks/api/uses.h"
#include "checks/wording.h"
#include "core/context.h"
#include "core/newer_gpu.h"
#include "host/object.h"
#include "memory/address_space.h"
#include "memory/host_memory.h"

namespace warpgrind::runtime {
namespace {

// Measured with CUDA 13; earlier versions document the other.
cudaError_t bad_launch_code() {
  return Modules::is_before_cuda_13() ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
}

// The start of the host's variable or heap block from `address` on; empty where there is none.
std::vector<std::byte> host_bytes_at(Address address) {
  constexpr uint64_t most_bytes = 1024;
  const host::Object object = is_host_memory(address) ? host::object_near(address) : host::Object();
  if (address - object.base >= object.size) return {};
  const auto* bytes = static_cast<const std::byte*>(pointer_to(address));
  return {bytes, bytes + std::min(object.base + object.size - address, most_bytes)};
}

// What a launch that went wrong left unwritten is no further mistake.
void excuse_results_in(Allocation& allocation, const Launch& launch) {
  if (allocation.freed || allocation.definedness.is_defined({0, allocation.size})) return;
  if (runtime().log.exempts({GapReason::results_of_faulty_launch, checks::stack_of(launch.launched_at)}))
    allocation.definedness.excuse_unwritten();
}

// For where nothing tells which buffers it would have written. Follows pointers through the start of each.
void excuse_what_arguments_reach(const Launch& launch) {
  constexpr size_t searched_bytes = 16 << 10;
  constexpr size_t most_buffers = 1024;
  if (runtime().gpu != nullptr) return;
  std::set<Allocation*> reached;
  std::vector<std::span<const std::byte>> unsearched = {launch.arguments};
  // The mistake may be that the pointers were left in a host object, whose address was passed.
  std::vector<std::vector<std::byte>> host_objects;
  for (const Address address : words_of(launch.arguments)) host_objects.push_back(host_bytes_at(address));
  unsearched.insert(unsearched.end(), host_objects.begin(), host_objects.end());
  while (!unsearched.empty() && reached.size() < most_buffers) {
    const std::span<const std::byte> bytes = unsearched.back();
    unsearched.pop_back();
    for (Allocation* allocation : AddressSpace::instance().pointed_at_by(bytes)) {
      if (!reached.insert(allocation).second) continue;
      excuse_results_in(*allocation, launch);
      if (allocation->data != nullptr)
        unsearched.emplace_back(allocation->data, std::min(allocation->size, searched_bytes));
    }
  }
}

std::vector<std::byte> take_arguments(Call& call, const Kernel& kernel, void** arguments) {
  call.require(arguments != nullptr || kernel.parameters.empty(), "is given no arguments for a kernel that takes some");
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  runtime().following_pointers_of = &call.about();
  for (const Kernel::Parameter& parameter : kernel.parameters) {
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.size);
  }
  runtime().following_pointers_of = nullptr;
  return bytes;
}

Work checked_work(Call& call, const LaunchRequest& request, const Function& function) {
  const auto& limits = runtime().current_device().limits;
  const Kernel& kernel = *function.kernel;
  Launch launch{.kernel = &kernel,
                .grid = {request.grid.x, request.grid.y, request.grid.z},
                .block = {request.block.x, request.block.y, request.block.z},
                .dynamic_shared_bytes = static_cast<uint32_t>(request.dynamic_shared_bytes),
                .arguments = take_arguments(call, kernel, request.arguments),
                .cooperative = request.cooperative,
                .stack_bytes = limits.at(cudaLimitStackSize),
                .heap_bytes = limits.at(cudaLimitMallocHeapSize),
                .printf_bytes = limits.at(cudaLimitPrintfFifoSize),
                .device = this_thread().device,
                .launched_at = call.about().stack,
                .host_function = address_of(request.function)};
  launch.resident_blocks =
      uint64_t{presented::dimensions().multiprocessors} *
      std::max(1U, presented::blocks_that_fit(kernel, launch.block.count(), request.dynamic_shared_bytes));
  std::optional<Finding> finding =
      checks::check_launch(launch, request.dynamic_shared_bytes,
                           {presented::largest_grid, presented::largest_block, presented::threads_per_block,
                            function.dynamic_shared_limit, presented::dimensions().shared_per_block_opted_in});
  const bool has_valid_shape = !finding;
  if (has_valid_shape) allow_newer_grid(call, launch);
  if (has_valid_shape) finding = checks::check_cooperative_launch(launch);
  if (finding) {
    excuse_what_arguments_reach(launch);
    fail_with(std::move(*finding), has_valid_shape ? cudaErrorCooperativeLaunchTooLarge : bad_launch_code());
  }
  return {call.about(), std::move(launch), function.may_signal_host};
}

// An assertion or trap is the program's own wish to fail. Other faults are skipped, unless the user wants CUDA's way.
cudaError_t error_of(const LaunchResult& result) {
  using Ending = LaunchResult::Ending;
  if (result.ending == Ending::assertion) return cudaErrorAssert;
  if (result.ending == Ending::trap) return cudaErrorLaunchFailure;
  if (result.is_device_lost) return cudaErrorIllegalAddress;
  if (!runtime().settings.sticky_errors) return cudaSuccess;
  if (result.illegal_address || result.ending == Ending::stack_overflow) return cudaErrorIllegalAddress;
  return result.misaligned_address ? cudaErrorMisalignedAddress : cudaSuccess;
}

bool can_reach(int device, const Allocation& allocation) {
  if (allocation.device == device || allocation.kind != MemoryKind::device) return true;
  const Ledger::Entry* entry = runtime().ledger.entry_of(&allocation);
  if (entry != nullptr && entry->pool) return entry->pool->peers.contains(device);
  return runtime().devices[device].peers.contains(allocation.device);
}

}  // namespace

KernelTask::KernelTask(Call& call, const LaunchRequest& request)
    : KernelTask(call, request, Modules::instance().function(call, request.function)) {}

KernelTask::KernelTask(Call& call, const LaunchRequest& request, const Function& function)
    : Task(checked_work(call, request, function)), module_(function.module) {}

void KernelTask::issue(Lane& lane) const {
  const Launch& launch = *work()->launch;
  DeviceState& device = runtime().devices[launch.device];
  device.has_used_heap |= module_->may_use_heap.contains(launch.kernel->symbol);
  device.has_used_printf |= module_->may_print.contains(launch.kernel->symbol);
  Task::issue(lane);
}

Progress KernelTask::advance(Run& run) const {
  Runtime& state = runtime();
  const Launch& launch = *work()->launch;
  if (!run.execution)
    run.occurrence->is_checked = state.launch_filter.selects(launch.kernel->name, launch.kernel->symbol);
  state.kernel_sink.is_muted = !run.occurrence->is_checked;
  if (!run.execution) {
    state.log.kernel_ran();
    run.execution = state.machine().start(launch);
  }
  const Execution::State reached = run.execution->advance();
  if (reached == Execution::State::finished) {
    finish(run);
    return Progress::finished;
  }
  run.occurrence->talked_to_host |= run.execution->polls_host_memory();
  return reached == Execution::State::polling ? Progress::polling : Progress::stalled;
}

void KernelTask::finish(Run& run) const {
  const Launch& launch = *work()->launch;
  LaunchResult result = run.execution->take_result();
  run.execution.reset();
  const bool has_ended_early = result.ending != LaunchResult::Ending::completed || result.is_device_lost;
  if (has_ended_early) {
    const bool is_cut_short = result.ending == LaunchResult::Ending::too_many_faults;
    runtime().log.note(
        {is_cut_short ? GapReason::launch_cut_short : GapReason::launch_ended, checks::stack_of(launch.launched_at)});
  }
  if (has_ended_early || result.may_have_missed_others) excuse_what_arguments_reach(launch);
  for (const auto& buffer : result.missed) excuse_results_in(*buffer, launch);
  const bool fails_on_gpu = result.illegal_address || result.misaligned_address || error_of(result) != cudaSuccess;
  if (fails_on_gpu && !runtime().settings.sticky_errors && !result.is_device_lost) {
    runtime().log.note({GapReason::carried_on_after_fault, checks::stack_of(launch.launched_at)});
  }
  run.occurrence->has_fences = result.has_fences;
  run.delivery = {.printed_at = result.printed_at, .error = error_of(result)};
  run.delivery.output = std::move(result.output);
  run.delivery.assertion_output = std::move(result.assertion_output);
  if (result.is_device_lost) {
    runtime().is_device_lost = true;
    runtime().sticky_error = run.delivery.error;
  }

  if (runtime().gpu != nullptr) {
    // A GPU does not show the flags by which kernels may keep order, so this is limited to stream-ordered memory.
    std::erase_if(result.footprints, [&](const Footprint& footprint) {
      const Ledger::Entry* entry = runtime().ledger.entry_of(footprint.allocation.get());
      return entry == nullptr || !entry->pool || work()->may_signal_host;
    });
  }
  run.uses = checks::uses_of(std::move(result.footprints));
  for (const MemoryUse& use : run.uses) {
    if (run.occurrence->is_checked && !can_reach(launch.device, *use.allocation))
      report(checks::missing_peer_access(launch, use));
  }
}

void KernelTask::excuse_results() const { excuse_what_arguments_reach(*work()->launch); }

cudaKernelNodeParams KernelTask::parameters() const {
  const Launch& launch = *work()->launch;
  argument_pointers_.clear();
  for (const Kernel::Parameter& parameter : launch.kernel->parameters) {
    argument_pointers_.push_back(const_cast<std::byte*>(launch.arguments.data()) + parameter.offset);
  }
  return {pointer_to(launch.host_function),
          {launch.grid.x, launch.grid.y, launch.grid.z},
          {launch.block.x, launch.block.y, launch.block.z},
          launch.dynamic_shared_bytes,
          argument_pointers_.data(),
          nullptr};
}

std::shared_ptr<KernelTask> KernelTask::with_cooperation(Call& call, bool cooperative) const {
  const cudaKernelNodeParams own = parameters();
  return std::make_shared<KernelTask>(
      call, LaunchRequest{own.func, own.gridDim, own.blockDim, own.sharedMemBytes, own.kernelParams, cooperative});
}

}  // namespace warpgrind::runtime
