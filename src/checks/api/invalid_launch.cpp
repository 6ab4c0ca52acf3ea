#include <array>

#include "checks/api/checks.h"
#include "checks/wording.h"

namespace warpgrind::checks {
namespace {

struct Problem {
  Text what;  // Goes on from "asks for".
  Text help;
};

std::optional<Problem> excess(std::string_view shape, Dim3 size, Dim3 limit, std::string_view help) {
  const std::array sizes = {size.x, size.y, size.z};
  const std::array limits = {limit.x, limit.y, limit.z};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] <= limits[axis]) continue;
    return Problem{compose("a {} of {} in {}, and the limit is {}", shape, sizes[axis], "xyz"[axis], limits[axis]),
                   std::string(static_cast<int32_t>(sizes[axis]) < 0 ? "the size is negative or has wrapped" : help)};
  }
  return std::nullopt;
}

bool has_zero(Dim3 size) { return size.x == 0 || size.y == 0 || size.z == 0; }

std::optional<Problem> shape_problem(const Launch& launch, const LaunchLimits& limits) {
  if (has_zero(launch.grid)) {
    return Problem{"no blocks",
                   "integer division rounds down: use `(n + threads - 1) / threads` blocks, leave unused dimensions "
                   "at 1, and skip the launch when there is no work"};
  }
  if (has_zero(launch.block)) return Problem{"no threads", "every dimension of the block must be at least 1"};
  const uint64_t threads = launch.block.count();
  if (threads > limits.threads) {
    const bool swapped = launch.grid.count() > 1 && launch.grid.count() <= limits.threads &&
                         launch.grid.count() % 32 == 0 && threads % 32 != 0;
    return Problem{compose("{} threads per block, and the limit is {}", threads, limits.threads),
                   swapped ? "the grid comes first, `<<<blocks, threads>>>`: the two look swapped"
                           : "use smaller blocks, such as 256 or 16 by 16 threads, and more of them: "
                             "`<<<blocks, threads>>>`"};
  }
  if (auto problem = excess("block", launch.block, limits.block, "put the long side of the block in x")) return problem;
  return excess("grid", launch.grid, limits.grid, "put the long side of the grid in x, or loop over it in the kernel");
}

std::optional<Problem> kernel_problem(const Launch& launch, uint64_t shared, const LaunchLimits& limits) {
  const Kernel& kernel = *launch.kernel;
  if (launch.block.count() > kernel.max_threads) {
    return Problem{
        compose("{} threads per block, and its `__launch_bounds__` allow {}", launch.block.count(), kernel.max_threads),
        "launch smaller blocks, or raise the bound"};
  }
  if (kernel.required_block && launch.block != *kernel.required_block) {
    return Problem{compose("a block of {}, and the kernel requires {}", coordinates(launch.block),
                           coordinates(*kernel.required_block))};
  }
  // CUDA Programming Guide, "Technical Specifications per Compute Capability".
  constexpr uint64_t local_bytes_per_thread = 512 << 10;
  if (kernel.local_bytes > local_bytes_per_thread) {
    return Problem{compose("{} bytes of local variables in each thread, and the limit is {}", kernel.local_bytes,
                           local_bytes_per_thread),
                   "every thread has its own copy of a local array: keep large ones in a buffer from `cudaMalloc`"};
  }
  if (shared <= limits.dynamic_shared_bytes) return std::nullopt;
  const bool can_opt_in = shared <= limits.opted_in_shared_bytes - kernel.static_shared_bytes;
  return Problem{compose("{} bytes of dynamic shared memory, and {} are allowed", shared, limits.dynamic_shared_bytes),
                 can_opt_in ? compose("opt in before the launch: `cudaFuncSetAttribute({}, "
                                      "cudaFuncAttributeMaxDynamicSharedMemorySize, {})`",
                                      kernel.name, shared)
                            : compose("a block can have {} bytes at most, even after opting in: work on smaller tiles",
                                      limits.opted_in_shared_bytes)};
}

Finding refusal(const Launch& launch, const Problem& problem) {
  return {.kind = Kind::invalid_launch,
          .message = compose("`{}` asks for {}", launch_text(launch), problem.what),
          .label = "the kernel does not run",
          .stack = stack_of(launch.launched_at),
          .help = problem.help};
}

}  // namespace

std::optional<Finding> check_launch(const Launch& launch, uint64_t dynamic_shared_bytes, const LaunchLimits& limits) {
  std::optional<Problem> problem = shape_problem(launch, limits);
  if (!problem) problem = kernel_problem(launch, dynamic_shared_bytes, limits);
  if (!problem) return std::nullopt;
  return refusal(launch, *problem);
}

std::optional<Finding> check_cooperative_launch(const Launch& launch) {
  if (!launch.cooperative || launch.grid.count() <= launch.resident_blocks) return std::nullopt;
  return refusal(
      launch,
      {compose("{} cooperating blocks, and the device holds {} at once", launch.grid.count(), launch.resident_blocks),
       "size the grid with `cudaOccupancyMaxActiveBlocksPerMultiprocessor`, and loop over the data"});
}

}  // namespace warpgrind::checks
