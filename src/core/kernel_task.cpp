#include "core/kernel_task.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "checks/api/checks.h"
#include "checks/api/uses.h"
#include "checks/wording.h"
#include "core/context.h"
#include "host/object.h"
#include "memory/address_space.h"
#include "memory/host_memory.h"

namespace warpgrind::core {
namespace {

// The start of the host's variable or heap block from `address` on; empty where there is none.
std::vector<std::byte> host_bytes_at(Address address) {
  constexpr uint64_t most_bytes = 1024;
  const host::Object object = is_host_memory(address) ? host::object_near(address) : host::Object();
  if (address - object.base >= object.size) return {};
  const auto* bytes = static_cast<const std::byte*>(pointer_to(address));
  return {bytes, bytes + std::min(object.base + object.size - address, most_bytes)};
}

// What a launch that went wrong left unwritten is no further mistake.
void excuse_results_in(FindingSink& sink, Allocation& allocation, const Launch& launch) {
  if (allocation.freed || allocation.definedness.is_defined({0, allocation.size})) return;
  if (sink.exempts({GapReason::results_of_faulty_launch, checks::stack_of(launch.launched_at)}))
    allocation.definedness.excuse_unwritten();
}

// For where nothing tells which buffers it would have written. Follows pointers through the start of each.
void excuse_what_arguments_reach(Context& context, const Launch& launch) {
  constexpr size_t searched_bytes = 16 << 10;
  constexpr size_t most_buffers = 1024;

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
      excuse_results_in(context.log, *allocation, launch);
      if (allocation->data != nullptr && context.machine->traits().keeps_bytes_on_host)
        unsearched.emplace_back(allocation->data, std::min(allocation->size, searched_bytes));
    }
  }
}

std::vector<std::byte> take_arguments(Call& call, const Kernel& kernel, void** arguments) {
  call.require(arguments != nullptr || kernel.parameters.empty(), "is given no arguments for a kernel that takes some");
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  call.context.following_pointers_of = &call.about();
  for (const Kernel::Parameter& parameter : kernel.parameters) {
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.size);
  }
  call.context.following_pointers_of = nullptr;
  return bytes;
}

Work checked_work(Call& call, const LaunchRequest& request) {
  const auto& limits = call.context.current_device().limits;
  const Architecture& architecture = call.context.architecture();
  const Function& function = request.function;
  Launch launch{.kernel = function.kernel,
                .grid = request.grid,
                .block = request.block,
                .dynamic_shared_bytes = static_cast<uint32_t>(request.dynamic_shared_bytes),
                .arguments = take_arguments(call, *function.kernel, request.arguments),
                .cooperative = request.cooperative,
                .stack_bytes = limits[stack_limit],
                .heap_bytes = limits[heap_limit],
                .printf_bytes = limits[printf_limit],
                .device = this_thread().device,
                .launched_at = call.about().stack,
                .host_function = request.host_function,
                .script_arguments = std::exchange(next_script_arguments(), {}),
                .architecture = &architecture,
                .cluster = request.cluster.value_or(function.required_cluster.value_or(Dim3())),
                .has_explicit_cluster = request.cluster || function.required_cluster,
                .may_start_early = request.may_start_early && architecture.has_clusters(),
                .pending_launches = limits[pending_launch_limit]};
  const uint32_t blocks_that_fit = architecture.blocks_that_fit(
      launch.block.count(), function.kernel->static_shared_bytes, request.dynamic_shared_bytes);
  launch.resident_blocks = uint64_t{architecture.multiprocessors} * std::max(1U, blocks_that_fit);
  const auto refuse_if = [&](std::optional<Finding> finding, Error code) {
    if (finding) excuse_what_arguments_reach(call.context, launch);
    call.fail_on(std::move(finding), code);
  };
  refuse_if(checks::check_launch(launch, request.dynamic_shared_bytes, function.dynamic_shared_limit),
            Error::invalid_launch);
  refuse_if(checks::check_clusters(launch, function.required_cluster, function.allows_large_clusters),
            Error::invalid_cluster_size);
  refuse_if(checks::check_cooperative_launch(launch), Error::cooperative_launch_too_large);
  return {call.about(), std::move(launch), function.may_signal_host};
}

// An assertion or trap is the program's own wish to fail. Other faults are skipped, unless the user wants CUDA's way.
Error error_of(const LaunchResult& result, const Settings& settings) {
  using Ending = LaunchResult::Ending;
  if (result.ending == Ending::assertion) return Error::failed_assertion;
  if (result.ending == Ending::trap) return Error::launch_failed;
  if (result.is_device_lost) return Error::illegal_address;
  if (!settings.sticky_errors) return Error::none;
  if (result.illegal_address || result.ending == Ending::stack_overflow) return Error::illegal_address;
  return result.misaligned_address ? Error::misaligned_address : Error::none;
}

// A pointer to bytes may stand for anything, and one to `float4` for floats, so both give way.
void note_element_types(const Launch& launch) {
  for (const Kernel::Parameter& parameter : launch.kernel->parameters) {
    Allocation* buffer =
        parameter.pointee.size != 0 ? AddressSpace::instance().find(launch.argument(parameter)) : nullptr;
    if (buffer == nullptr || buffer->size % parameter.pointee.size != 0) continue;
    ElementType& known = buffer->given_as;
    if (known.size <= 1 || ElementType{known.member_sort, known.member_size} == parameter.pointee)
      known = parameter.pointee;
  }
}

bool can_reach(Context& context, int device, const Allocation& allocation) {
  if (allocation.device == device || allocation.kind != MemoryKind::device) return true;
  const Ledger::Entry* entry = context.ledger.entry_of(&allocation);
  if (entry != nullptr && entry->is_reservation) return true;
  if (entry != nullptr && entry->pool) return entry->pool->peers.contains(device);
  return context.devices[device].peers.contains(allocation.device);
}

}  // namespace

std::string& next_script_arguments() {
  // Never destroyed: programs call CUDA from static destructors.
  thread_local auto& text = *new std::string;
  return text;
}

KernelTask::KernelTask(Call& call, const LaunchRequest& request)
    : Task(call, checked_work(call, request)), function_(request.function) {}

void KernelTask::issue(Timeline& timeline) const {
  DeviceState& device = context_.devices[work()->launch->device];
  device.has_used_heap |= function_.may_use_heap;
  device.has_used_printf |= function_.may_print;
  Task::issue(timeline);
}

Progress KernelTask::advance(ActiveTask& run) const {
  const Launch& launch = *work()->launch;
  if (!run.execution)
    run.occurrence->is_checked = context_.launch_filter.selects(launch.kernel->name, launch.kernel->symbol);
  context_.kernel_sink.is_muted = !run.occurrence->is_checked;
  if (!run.execution) {
    context_.log.kernel_ran();
    if (launch.kernel->machine_code) context_.log.note({GapReason::machine_code});
    note_element_types(launch);
    Launch started = launch;
    if (launch.may_start_early) started.overlaps = kernel_just_before(*run.occurrence);
    if (may_end_late()) {
      started.on_late_result = [self =
                                    std::static_pointer_cast<const KernelTask>(run.task)](const LaunchResult& result) {
        self->note_ending(result);
        if (result.illegal_address) self->excuse_results();
      };
    }
    if (context_.inquirer) context_.inquirer->on_launch(started);
    run.execution = context_.machine->start(std::move(started));
  }
  const Execution::State reached = run.execution->advance();
  if (reached == Execution::State::finished) {
    finish(run);
    return Progress::finished;
  }
  run.occurrence->talked_to_host |= run.execution->polls_host_memory();
  return reached == Execution::State::polling ? Progress::polling : Progress::stalled;
}

std::shared_ptr<const EarlierKernel> KernelTask::kernel_just_before(const Occurrence& own) const {
  const auto last = context_.last_kernels.find(own.stamp.timeline);
  if (last == context_.last_kernels.end() || last->second.first + 1 != own.stamp.serial) return nullptr;
  return context_.scheduler.order().is_pending({own.stamp.timeline, last->second.first}) ? last->second.second
                                                                                         : nullptr;
}

bool KernelTask::may_end_late() const {
  return context_.machine->traits().is_hardware && !context_.is_exiting && !context_.settings.sticky_errors &&
         context_.launch_filter.selects_all() && !work()->may_signal_host;
}

void KernelTask::note_ending(const LaunchResult& result) const {
  const Launch& launch = *work()->launch;
  const bool has_ended_early = result.ending != LaunchResult::Ending::completed || result.is_device_lost;
  if (has_ended_early) {
    const bool is_cut_short = result.ending == LaunchResult::Ending::too_many_faults;
    context_.log.note(
        {is_cut_short ? GapReason::launch_cut_short : GapReason::launch_ended, checks::stack_of(launch.launched_at)});
  }
  if (has_ended_early || result.may_have_missed_others) excuse_results();
  for (const auto& buffer : result.missed) excuse_results_in(context_.log, *buffer, launch);
  const bool fails_on_gpu =
      result.illegal_address || result.misaligned_address || error_of(result, context_.settings) != Error::none;
  if (fails_on_gpu && !context_.settings.sticky_errors && !result.is_device_lost) {
    context_.log.note({GapReason::carried_on_after_fault, checks::stack_of(launch.launched_at)});
  }
  if (result.is_device_lost) {
    context_.is_device_lost = true;
    context_.sticky_error = error_of(result, context_.settings);
  }
}

void KernelTask::finish(ActiveTask& run) const {
  const Launch& launch = *work()->launch;
  LaunchResult result = run.execution->take_result();
  run.execution.reset();
  note_ending(result);
  run.occurrence->has_fences = result.has_fences;
  run.delivery = {.printed_at = result.printed_at, .error = error_of(result, context_.settings)};
  run.delivery.output = std::move(result.output);
  run.delivery.assertion_output = std::move(result.assertion_output);

  if (result.has_mere_spot_checks) {
    // Flags hardly ever order the use of stream-ordered memory.
    std::erase_if(result.footprints, [&](const Footprint& footprint) {
      const Ledger::Entry* entry = context_.ledger.entry_of(footprint.allocation.get());
      return entry == nullptr || !entry->pool || work()->may_signal_host;
    });
  }
  run.uses = checks::uses_of(std::move(result.footprints));
  if (launch.architecture->has_clusters()) {
    const auto has_ended = [&](const auto& last) {
      return !context_.scheduler.order().is_pending({last.first, last.second.first});
    };
    const Stamp stamp = run.occurrence->stamp;
    if (!context_.last_kernels.contains(stamp.timeline) && std::has_single_bit(context_.last_kernels.size()))
      std::erase_if(context_.last_kernels, has_ended);
    context_.last_kernels[stamp.timeline] = {stamp.serial, std::make_shared<const EarlierKernel>(work(), run.uses)};
  }
  for (const MemoryUse& use : run.uses) {
    if (run.occurrence->is_checked && !can_reach(context_, launch.device, *use.allocation))
      context_.log.report(checks::missing_peer_access(launch, use));
  }
}

void KernelTask::excuse_results() const { excuse_what_arguments_reach(context_, *work()->launch); }

void** KernelTask::argument_pointers() const {
  const Launch& launch = *work()->launch;
  argument_pointers_.clear();
  for (const Kernel::Parameter& parameter : launch.kernel->parameters) {
    argument_pointers_.push_back(const_cast<std::byte*>(launch.arguments.data()) + parameter.offset);
  }
  return argument_pointers_.data();
}

std::shared_ptr<KernelTask> KernelTask::with_cooperation(Call& call, bool cooperative) const {
  const Launch& own = *work()->launch;
  return std::make_shared<KernelTask>(
      call, LaunchRequest{function_, own.grid, own.block, own.dynamic_shared_bytes, argument_pointers(), cooperative,
                          own.host_function, own.has_explicit_cluster ? std::optional(own.cluster) : std::nullopt,
                          own.may_start_early});
}

}  // namespace warpgrind::core
