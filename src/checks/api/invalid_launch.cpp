#include <array>
#include <bit>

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

std::optional<Problem> shape_problem(const Launch& launch) {
  const Architecture& limits = *launch.architecture;
  if (has_zero(launch.grid)) {
    return Problem{"no blocks",
                   "integer division rounds down: use `(n + threads - 1) / threads` blocks, leave unused dimensions "
                   "at 1, and skip the launch when there is no work"};
  }
  if (has_zero(launch.block)) return Problem{"no threads", "every dimension of the block must be at least 1"};
  const uint64_t threads = launch.block.count();
  if (threads > limits.threads_per_block) {
    const bool swapped = launch.grid.count() > 1 && launch.grid.count() <= limits.threads_per_block &&
                         launch.grid.count() % 32 == 0 && threads % 32 != 0;
    return Problem{compose("{} threads per block, and the limit is {}", threads, limits.threads_per_block),
                   swapped ? "the grid comes first, `<<<blocks, threads>>>`: the two look swapped"
                           : "use smaller blocks, such as 256 or 16 by 16 threads, and more of them: "
                             "`<<<blocks, threads>>>`"};
  }
  if (auto problem = excess("block", launch.block, std::bit_cast<Dim3>(limits.largest_block),
                            "put the long side of the block in x"))
    return problem;
  return excess("grid", launch.grid, std::bit_cast<Dim3>(limits.largest_grid),
                "put the long side of the grid in x, or loop over it in the kernel");
}

std::optional<Problem> kernel_problem(const Launch& launch, uint64_t shared, uint32_t shared_limit) {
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
  if (shared <= shared_limit) return std::nullopt;
  const uint32_t opted_in = launch.architecture->shared_per_block_opted_in;
  const bool can_opt_in = shared <= opted_in - kernel.static_shared_bytes;
  return Problem{
      compose("{} bytes of dynamic shared memory, and {} are allowed", shared, shared_limit),
      can_opt_in ? compose("opt in before the launch: `cudaFuncSetAttribute({}, "
                           "cudaFuncAttributeMaxDynamicSharedMemorySize, {})`",
                           kernel.name, shared)
                 : compose("a block can have {} bytes at most, even after opting in: work on smaller tiles", opted_in)};
}

std::optional<Problem> cluster_problem(const Launch& launch, std::optional<Dim3> required, bool allows_large) {
  const Dim3 cluster = launch.cluster;
  if (!launch.has_explicit_cluster) {
    if (!launch.kernel->needs_cluster) return std::nullopt;
    return Problem{"no clusters, and the kernel needs them",
                   "give `cudaLaunchKernelEx` a `cudaLaunchAttributeClusterDimension`"};
  }
  const Text asked = compose("clusters of {}", coordinates(cluster));
  if (!launch.architecture->has_clusters() && cluster.count() != 1) {
    return Problem{compose("{}, and compute capability {} has none", asked, launch.architecture->capability()),
                   "build it with `-arch=sm_90`"};
  }
  if (required && cluster != *required)
    return Problem{compose("{}, and the kernel requires {}", asked, coordinates(*required)),
                   "leave the attribute out, or make the two agree"};
  if (has_zero(cluster) || launch.grid % cluster != Dim3{0, 0, 0}) {
    return Problem{compose("{}, which do not divide its grid", asked),
                   "the grid counts blocks, not clusters: round each of its sizes up to a multiple of the cluster's"};
  }
  if (const uint32_t bound = launch.kernel->max_cluster; bound != 0 && cluster.count() > bound)
    return Problem{compose("{}, and its `__launch_bounds__` allow {} blocks", asked, bound),
                   "launch smaller clusters, or raise the bound"};
  const uint32_t limit = allows_large ? Architecture::largest_cluster : Architecture::portable_cluster;
  if (cluster.count() <= limit) return std::nullopt;
  return Problem{compose("{}, and the limit is {} blocks", asked, limit),
                 cluster.count() <= Architecture::largest_cluster
                     ? "use smaller clusters, or set the kernel's `cudaFuncAttributeNonPortableClusterSizeAllowed`"
                     : "use smaller clusters"};
}

Finding refusal(const Launch& launch, const Problem& problem) {
  return {.kind = Kind::invalid_launch,
          .message = compose("`{}` asks for {}", launch_text(launch), problem.what),
          .label = "the kernel does not run",
          .stack = stack_of(launch.launched_at),
          .help = problem.help};
}

}  // namespace

std::optional<Finding> check_launch(const Launch& launch, uint64_t dynamic_shared_bytes,
                                    uint32_t dynamic_shared_limit) {
  std::optional<Problem> problem = shape_problem(launch);
  if (!problem) problem = kernel_problem(launch, dynamic_shared_bytes, dynamic_shared_limit);
  return problem ? std::optional(refusal(launch, *problem)) : std::nullopt;
}

std::optional<Finding> check_clusters(const Launch& launch, std::optional<Dim3> required, bool allows_large) {
  const std::optional<Problem> problem = cluster_problem(launch, required, allows_large);
  return problem ? std::optional(refusal(launch, *problem)) : std::nullopt;
}

std::optional<Finding> check_cooperative_launch(const Launch& launch) {
  if (!launch.cooperative || launch.grid.count() <= launch.resident_blocks) return std::nullopt;
  return refusal(
      launch,
      {compose("{} cooperating blocks, and the device holds {} at once", launch.grid.count(), launch.resident_blocks),
       "size the grid with `cudaOccupancyMaxActiveBlocksPerMultiprocessor`, and loop over the data"});
}

}  // namespace warpgrind::checks
