// Faults of a single thread that need no more than their own words.
#include <array>

#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"

namespace warpgrind::checks {
namespace {

bool is_in_grid_sync(const Site* site) {
  for (; site != nullptr; site = site->caller) {
    if (site->function.starts_with("cooperative_groups::") && site->function.ends_with("grid_group::sync")) return true;
  }
  return false;
}

}  // namespace

Finding explain(const UndefinedUse& fault, const Threads& threads, const Launch& launch) {
  constexpr std::array uses{"decides a branch", "decides an address", "is printed", "is passed to `malloc` or `free`"};
  Finding finding = undefined_value(fault.origin, uses[static_cast<size_t>(fault.use)], stack_of(threads.site));
  finding.notes.push_back("first in " + thread_text(launch, threads));
  return finding;
}

Finding explain(const BadPrintf& fault, const Threads& threads, const Launch& launch) {
  Finding finding{.kind = Kind::printf_format,
                  .message = fault.problem,
                  .label = thread_text(launch, threads) + " prints here",
                  .stack = stack_of(threads.site),
                  .help = fault.help};
  for (const auto& [from, to] : fault.rewrites) finding.edits.push_back({from, to});
  return finding;
}

Finding explain(const FailedAssertion& fault, const Threads& threads, const Launch& launch) {
  const bool trap = fault.condition.empty();
  Finding finding{
      .kind = Kind::device_assert,
      .message = trap ? "device code traps" : compose("the assertion `{}` fails on the device", fault.condition),
      .label = (trap ? "reached by " : "false in ") + thread_text(launch, threads),
      .stack = stack_of(threads.site),
      .notes = {"this ends the launch"}};
  if (!launch.cooperative && is_in_grid_sync(threads.site)) {
    finding.message = "a grid-wide `sync()` traps, since the launch is not cooperative";
    finding.help = "launch the kernel with `cudaLaunchCooperativeKernel` in place of `<<<...>>>`";
  }
  return finding;
}

Finding explain(const StackOverflow& fault, const Threads& threads, const Launch& launch) {
  if (fault.depth == 0) {
    return {
        .kind = Kind::stack_overflow,
        .message = compose("`alloca` outgrows a thread's stack of {}", counted(launch.stack_bytes, "byte")),
        .label = compose("{} asks for {} here", thread_text(launch, threads), counted(fault.allocated_bytes, "byte")),
        .stack = stack_of(threads.site),
        .help = "raise `cudaLimitStackSize` with `cudaDeviceSetLimit`, or use `malloc`"};
  }
  return {.kind = Kind::stack_overflow,
          .message = compose("recursion outgrows a thread's stack of {}", counted(launch.stack_bytes, "byte")),
          .label = compose("{} is {} deep here", thread_text(launch, threads), counted(fault.depth, "call")),
          .stack = stack_of(threads.site),
          .notes = {"a GPU may overflow sooner, since its frames can be larger"},
          .help =
              "check that the recursion ends; if it must go this deep, raise `cudaLimitStackSize` with "
              "`cudaDeviceSetLimit`, or use a loop"};
}

Finding explain(const TimedOut& /*fault*/, const Threads& threads, const Launch& launch) {
  return {
      .kind = Kind::timeout,
      .message = compose("the time limit passed while `{}` was running", kernel_name(launch)),
      .label = thread_text(launch, threads) + " was here",
      .stack = stack_of(threads.site),
      .help = "check that every loop ends; if the kernel is only slow, give it a smaller input or raise `--timeout`"};
}

Finding explain(const StoppedByGpu& fault, const Threads& /*threads*/, const Launch& launch) {
  // What the hardware refuses for another reason, such as an illegal instruction, has no kind of its own.
  constexpr std::array kinds = {Kind::invalid_pointer, Kind::misaligned_access, Kind::stack_overflow,
                                Kind::device_assert, Kind::unsupported};
  return {.kind = kinds[static_cast<size_t>(fault.cause)],
          .message = compose("the GPU stops `{}`: {}", kernel_name(launch), fault.reason),
          .stack = stack_of(launch.launched_at),
          .notes = {launch.kernel->machine_code
                        ? "it is the framework's own kernel, so check what the operator is given, such as its indices"
                        : "on a GPU, the depth of the stack, surfaces, tensor copies and `wgmma` are not checked",
                    "every later CUDA call fails"},
          .help = "run a smaller input with `--device cpu`, which finds the line"};
}

// PTX does not tell how many registers a kernel needs, and `ptxas` rarely takes twice what we hold at once.
std::optional<Finding> check_registers(const KernelFacts& facts, const Launch& launch) {
  constexpr uint32_t registers_per_scheduler = 16384;
  constexpr uint32_t most_per_thread = 255;
  const uint64_t warps_per_scheduler = (launch.block.count() + (4 * warp_size) - 1) / (4 * warp_size);
  const auto limit = static_cast<uint32_t>(registers_per_scheduler / (warps_per_scheduler * warp_size) / 8 * 8);
  if (limit >= most_per_thread || 2 * facts.live_words < limit || launch.kernel->has_launch_bounds) return std::nullopt;
  return Finding{
      .kind = Kind::invalid_launch,
      .message = compose("`{}` asks for more registers than a block can have", launch_text(launch)),
      .label = "on a GPU, the kernel does not run",
      .stack = stack_of(launch.launched_at),
      .help = compose("launch smaller blocks, or give the kernel `__launch_bounds__({})`", launch.block.count()),
      .proviso = {.kernel = launch.kernel->symbol, .register_limit = limit}};
}

Finding explain(const NotModelled& fault, const Threads& threads, const Launch& launch) {
  return {.kind = Kind::unsupported,
          .message = compose("warpgrind does not model {}", fault.what),
          .label = "reached by " + thread_text(launch, threads),
          .stack = stack_of(threads.site),
          .notes = {"the launch ends here, so the rest of it is not checked"}};
}

}  // namespace warpgrind::checks
