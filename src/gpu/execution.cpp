#include "gpu/execution.h"

#include <fmt/core.h>

#include <thread>

#include "gpu/driver.h"
#include "gpu/machine_code.h"
#include "model/library_code.h"

namespace warpgrind::gpu {
namespace {

using namespace std::chrono_literals;

// How long a kernel that may be waiting for the host or another stream keeps them from going on. Libraries would
// overtake it, so beside them it gets longer.
constexpr auto patience = 20ms;
constexpr auto patience_beside_libraries = 3000ms;
constexpr auto time_between_looks = 1s;
constexpr uint32_t looks_before_abandoning = 3;
constexpr uint32_t looks_after_skipped_access = 10;

StoppedByGpu::Cause cause_of(CUresult result) {
  using enum StoppedByGpu::Cause;
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC: return bad_address;
    case CUDA_ERROR_MISALIGNED_ADDRESS: return misaligned;
    case CUDA_ERROR_HARDWARE_STACK_ERROR: return stack;
    case CUDA_ERROR_ASSERT: return trap;
    default: return other;
  }
}

}  // namespace

GpuExecution::GpuExecution(Gpu& gpu, Launch launch, CUstream stream)
    : gpu_(gpu),
      launch_(std::move(launch)),
      reader_(gpu.probes_, gpu.initial_values_, launch_, [this](const Fault& fault) { report(fault); }),
      stream_(stream) {
  reader_.result.has_mere_spot_checks = true;
  try {
    if (!gpu.memory_.is_lost()) launch_.kernel->machine_code ? launch_machine_code() : launch_checked();
  } catch (const CompileError& error) {
    reader_.result.ending = LaunchResult::Ending::unsupported;
    report({{}, NotModelled{fmt::format("a kernel that the driver cannot compile ({})", error.what())}});
  }
}

const Instrumented& GpuExecution::code() const {
  static const Instrumented plain;
  return launch_.kernel->machine_code ? plain : kernel().code();
}

LaunchWatcher& GpuExecution::watcher() {
  if (!watcher_) watcher_ = gpu_.watcher_.watch(launch_, facts_);
  return *watcher_;
}

void GpuExecution::report(const Fault& fault) { has_shown_fault_ |= watcher().on_fault(fault); }

void GpuExecution::begin(CUfunction function) {
  function_ = function;
  channel_ = gpu_.take_channel();
  if (stream_ == nullptr) stream_ = channel_->stream();
  context_ = channel_->prepare(stream_, gpu_.heap_, launch_.cooperative, code().may_print ? launch_.printf_bytes : 0);
  bounds_ = bounds_for(code().hints, launch_.arguments);
  send();
  gpu_.memory_.kernel_started();
  started_ = WallClock::now();
  next_look_ = started_ + time_between_looks;
}

bool GpuExecution::is_like(const Launch& other) const {
  const auto form = [](const Launch& launch) {
    return std::tie(launch.kernel, launch.grid, launch.block, launch.cluster, launch.dynamic_shared_bytes,
                    launch.launched_at);
  };
  return form(other) == form(launch_) && bounds_for(code().hints, other.arguments) == bounds_;
}

void GpuExecution::repeat(Launch other) {
  launch_.arguments = std::move(other.arguments);
  send();
}

void GpuExecution::launch_machine_code() {
  begin(static_cast<const MachineKernel&>(*launch_.kernel).function_for(launch_.dynamic_shared_bytes));
}

void GpuExecution::launch_checked() {
  const Dim3 grid = launch_.grid;
  const Dim3 block = launch_.block;
  // Blocks that may wait for one another must all be resident if they would be without our registers.
  const bool may_wait = kernel().code().may_poll && !is_library_kernel(launch_);
  const bool needs_all = launch_.cooperative || (may_wait && grid.count() <= launch_.resident_blocks);

  const Architecture& sizes = gpu_.traits_.architecture;
  const uint64_t blocks_each = (grid.count() + sizes.multiprocessors - 1) / sizes.multiprocessors;
  kernel().make_room(sizes, launch_.dynamic_shared_bytes, needs_all ? blocks_each : 1);

  const Instrumented& code = kernel().code();
  if (code.uses_heap) gpu_.make_heap(launch_.heap_bytes);
  if (code.uses_arrays) gpu_.textures_.update_arrays();
  if (code.may_recurse) gpu_.make_stack(launch_.stack_bytes);
  CUfunction function = kernel().function_for({static_cast<uint32_t>(block.count()), launch_.dynamic_shared_bytes},
                                              blocks_each, needs_all);

  if (may_wait) kernel().module.compile_own_kernels();

  begin(function);
  // The rest is done while the GPU works. We make any block fit, so the checks must ask whether the program's own build
  // would.
  facts_.live_words = kernel().registers({static_cast<uint32_t>(block.count()), launch_.dynamic_shared_bytes}) / 2;
  LaunchWatcher& checks = watcher();
  if (code.unchecked_access != nullptr) checks.on_gap(GapReason::unchecked_on_gpu, code.unchecked_access);
}

void GpuExecution::send() {
  const Dim3 grid = launch_.grid;
  const Dim3 block = launch_.block;
  std::vector<void*> arguments;
  arguments.reserve(launch_.kernel->parameters.size() + 2);
  for (const Kernel::Parameter& parameter : launch_.kernel->parameters) {
    arguments.push_back(launch_.arguments.data() + parameter.offset);
  }
  // The driver takes only as many as the kernel has.
  arguments.insert(arguments.end(), {&context_, bounds_.data()});
  std::vector<CUlaunchAttribute> attributes;
  if (launch_.cooperative) attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
  if (const Dim3 cluster = launch_.cluster; launch_.has_explicit_cluster) {
    attributes.push_back(
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = {.clusterDim = {cluster.x, cluster.y, cluster.z}}});
    WARPGRIND_DRIVER(cuFuncSetAttribute, function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  }
  const CUlaunchConfig shape{grid.x,
                             grid.y,
                             grid.z,
                             block.x,
                             block.y,
                             block.z,
                             launch_.dynamic_shared_bytes,
                             stream_,
                             attributes.data(),
                             static_cast<unsigned>(attributes.size())};
  WARPGRIND_DRIVER(cuLaunchKernelEx, &shape, function_, arguments.data(), nullptr);
}

// Reports the faults so far, so that they survive a program that is killed. A thread that was stopped, or whose access
// was skipped, may leave others waiting for ever, and only the end of the process ends such a kernel. The run has
// failed by then, so the time decides no verdict.
bool GpuExecution::should_be_abandoned() {
  const WallClock::time_point now = WallClock::now();
  if (!channel_ || now < next_look_) return false;
  next_look_ = now + time_between_looks;
  reader_.read_faults(channel_->faults());
  LaunchResult& result = reader_.result;
  const bool has_skipped = has_shown_fault_ && (result.illegal_address || result.misaligned_address);
  if (result.ending == LaunchResult::Ending::completed && has_skipped &&
      ++looks_since_fault_ >= looks_after_skipped_access) {
    result.ending = LaunchResult::Ending::too_many_faults;
    return true;
  }
  return result.ending != LaunchResult::Ending::completed && ++looks_since_stop_ >= looks_before_abandoning;
}

Execution::State GpuExecution::advance(const std::function<bool()>& is_hopeless) {
  while (channel_) {
    const CUresult result = WARPGRIND_TRY_DRIVER(cuStreamQuery, stream_);
    const WallClock::time_point now = WallClock::now();
    if (result != CUDA_ERROR_NOT_READY || gpu_.memory_.is_lost() || is_hopeless()) {
      const bool is_first_to_fail = result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && !gpu_.memory_.is_lost();
      finish(result != CUDA_SUCCESS);
      if (is_first_to_fail) report({{}, StoppedByGpu{driver::describe(result), cause_of(result)}});
    } else if (now - started_ > patience) {
      if (code().may_poll && (!gpu_.traits_.has_libraries || now - started_ > patience_beside_libraries)) {
        return State::polling;
      }
      std::this_thread::sleep_for(50us);
    }
  }
  watcher_.reset();
  return State::finished;
}

void GpuExecution::finish(bool is_lost) {
  if (is_lost) gpu_.memory_.give_up();
  if (code().writes_surfaces) gpu_.textures_.save_surfaces();
  if (code().takes_samples) reader_.read_samples(channel_->take_samples());
  const size_t fault_bytes =
      channel_->has_faults() ? reader_.read_faults(channel_->faults(), channel_->fault_counts()) : 0;
  channel_->clear(fault_bytes, reader_.read_output(channel_->output()));
  reader_.result.is_device_lost = is_lost;
  gpu_.memory_.kernel_ended();
  gpu_.idle_channels_.push_back(std::move(channel_));
}

}  // namespace warpgrind::gpu
