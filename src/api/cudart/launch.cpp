#include "finding/compose.h"

#include <array>
#include <span>

#include "api/cudart/presented_device.h"
#include "api/cudart/serve.h"
#include "checks/api/operand.h"
#include "checks/wording.h"
#include "core/kernel_task.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

// What stands between `<<<` and `>>>`. A kernel's arguments may themselves launch kernels, so these nest.
struct Configurations {
  struct One {
    uint3 grid;
    uint3 block;
    size_t dynamic_shared_bytes;
    cudaStream_t stream;
  };
  std::array<One, 16> stack;
  size_t depth;
};
thread_local constinit Configurations configurations = {};

struct GivenLaunch {
  const void* function = nullptr;
  dim3 grid;
  dim3 block;
  size_t dynamic_shared_bytes = 0;
  void** arguments = nullptr;
  bool cooperative = false;
  std::optional<Dim3> cluster;
  bool may_start_early = false;
};

void launch(Call& call, const GivenLaunch& given, cudaStream_t handle) {
  const auto task = std::make_shared<KernelTask>(
      call, LaunchRequest{function_at(call, given.function), size_of(given.grid), size_of(given.block),
                          given.dynamic_shared_bytes, given.arguments, given.cooperative, address_of(given.function),
                          given.cluster, given.may_start_early});
  try {
    const std::shared_ptr<Stream> stream = stream_at(call, handle);
    if (stream->device != this_thread().device) {
      call.fail(Error::invalid_handle, "is given a stream of another device",
                "call `cudaSetDevice` with the stream's device first");
    }
    enqueue(call, *stream, task);
  } catch (const Failure&) {
    task->excuse_results();
    throw;
  }
}

// Attributes that are only hints change nothing here.
GivenLaunch read_configuration(Call& call, const cudaLaunchConfig_t& config, const void* kernel, void** arguments) {
  GivenLaunch given{kernel, config.gridDim, config.blockDim, config.dynamicSmemBytes, arguments};
  if (config.numAttrs != 0) call.at(config.attrs, config.numAttrs);
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative) given.cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension && (cluster.x | cluster.y | cluster.z) != 0)
      given.cluster = {cluster.x, cluster.y, cluster.z};
    if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization)
      given.may_start_early = attribute.val.programmaticStreamSerializationAllowed != 0;
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
        attribute.id == cudaLaunchAttributeLaunchCompletionEvent) {
      call.unsupported("with an event among its attributes");
    }
  }
  return given;
}

// A build that names no architecture may well be meant for a GPU with more.
bool allows_more_shared(Call& call, uint64_t bytes) {
  const Context& context = call.context;
  const Architecture& newest = modelled_architecture(newest_modelled);
  if (context.machine->traits().is_hardware || context.settings.architecture != 0 ||
      context.registry.named_architecture() != 0 || bytes > newest.shared_per_block_opted_in)
    return false;
  Finding finding = checks::finding_at(Kind::unsupported, call.about());
  finding.message = compose(
      "`{}` asks for {} bytes of shared memory for a block, which only a newer GPU than warpgrind presents can give",
      call.about().name, bytes);
  finding.label = "this fails on compute capability " + context.architecture().capability();
  finding.notes = {"the call is carried out all the same, so that the rest is checked"};
  finding.help = compose("name the GPU that it is meant for, as with `--arch {}`", newest.real_name());
  call.context.log.report(std::move(finding));
  return true;
}

void set_cluster_attribute(Call& call, Function& function, cudaFuncAttribute attribute, int value) {
  call.require_between("the attribute", attribute, cudaFuncAttributeRequiredClusterWidth,
                       cudaFuncAttributeClusterSchedulingPolicyPreference);
  call.require_between("the value", value, 0);
  if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) function.allows_large_clusters = value != 0;
  if (attribute > cudaFuncAttributeRequiredClusterDepth || value == 0) return;
  call.require(!function.kernel->required_cluster, "sets a cluster size that `__cluster_dims__` has fixed",
               Error::not_permitted);
  Dim3& size = function.required_cluster ? *function.required_cluster : function.required_cluster.emplace();
  *std::array{&size.x, &size.y, &size.z}[attribute - cudaFuncAttributeRequiredClusterWidth] = value;
}

int blocks_that_fit(Call& call, const void* kernel, int threads, size_t shared_bytes) {
  const Function& function = function_at(call, kernel);
  call.require_between("the block size", threads, 1);
  const bool allowed =
      shared_bytes <= function.dynamic_shared_limit && static_cast<uint32_t>(threads) <= function.kernel->max_threads;
  if (!allowed) return 0;
  if (const auto real = call.context.machine->real_occupancy(*function.kernel, threads, shared_bytes)) return *real;
  call.context.log.note({GapReason::assumed_occupancy, checks::stack_of(call.about().stack)});
  return call.context.architecture().blocks_that_fit(threads, function.kernel->static_shared_bytes, shared_bytes);
}

}  // namespace

WARPGRIND_API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations.stack[configurations.depth++ % configurations.stack.size()] = {grid, block, shared_bytes, stream};
  return 0;
}

WARPGRIND_API cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  if (configurations.depth == 0) {
    return serve(
        [](Call& call) {
          call.fail(Error::missing_configuration, "is missing from the call of a kernel",
                    "launch it, or pass a host function that does");
        },
        "<<<...>>>");
  }
  const Configurations::One& top = configurations.stack[--configurations.depth % configurations.stack.size()];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.dynamic_shared_bytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  return cudaSuccess;
}

// The address of a kernel's host function serves as its handle.
WARPGRIND_API cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* function) {
  *handle = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

WARPGRIND_API cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return serve([&](Call& call) {
    function_at(call, function);
    __cudaGetKernel(&call.at(handle), function);
  });
}

WARPGRIND_API cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                             size_t shared_bytes, cudaStream_t stream) {
  return serve([&](Call& call) { launch(call, {kernel, grid, block, shared_bytes, arguments}, stream); }, "<<<...>>>");
}

WARPGRIND_API cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                           size_t shared_bytes, cudaStream_t stream) {
  return serve([&](Call& call) { launch(call, {kernel, grid, block, shared_bytes, arguments}, stream); });
}

WARPGRIND_API cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                                      size_t shared_bytes, cudaStream_t stream) {
  return serve([&](Call& call) { launch(call, {kernel, grid, block, shared_bytes, arguments, true}, stream); });
}

WARPGRIND_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return serve([&](Call& call) {
    const GivenLaunch given = read_configuration(call, call.at(config), kernel, arguments);
    launch(call, given, config->stream);
  });
}

WARPGRIND_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return serve([&](Call& call) {
    const uint32_t architecture = call.context.architecture().number;
    const Function& function = function_at(call, kernel);
    const Kernel::MachineCode code = function.kernel->machine_code.value_or(
        Kernel::MachineCode{presented::registers_per_thread, architecture, architecture});
    const Dim3 cluster = function.required_cluster.value_or(Dim3{0, 0, 0});
    call.at(attributes) = {.sharedSizeBytes = function.kernel->static_shared_bytes,
                           .constSizeBytes = function.constant_bytes,
                           .localSizeBytes = function.kernel->local_bytes,
                           .maxThreadsPerBlock = static_cast<int>(function.kernel->max_threads),
                           .numRegs = static_cast<int>(code.registers),
                           .ptxVersion = static_cast<int>(code.source_architecture),
                           .binaryVersion = static_cast<int>(code.architecture),
                           .maxDynamicSharedSizeBytes = static_cast<int>(function.dynamic_shared_limit),
                           .preferredShmemCarveout = function.shared_carveout,
                           .clusterDimMustBeSet = function.kernel->needs_cluster ? 1 : 0,
                           .requiredClusterWidth = static_cast<int>(cluster.x),
                           .requiredClusterHeight = static_cast<int>(cluster.y),
                           .requiredClusterDepth = static_cast<int>(cluster.z),
                           .nonPortableClusterSizeAllowed = function.allows_large_clusters ? 1 : 0};
  });
}

WARPGRIND_API cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return serve([&](Call& call) {
    Function& function = function_at(call, kernel);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      const uint32_t most = call.context.architecture().shared_per_block_opted_in;
      const uint64_t wanted = uint64_t{function.kernel->static_shared_bytes} + value;
      call.require(value >= 0 && (wanted <= most || allows_more_shared(call, wanted)),
                   compose("asks for {} bytes of shared memory, and this kernel can have 0 to {}", value,
                           most - function.kernel->static_shared_bytes));
      function.dynamic_shared_limit = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      call.require_between("the carve-out", value, -1, 100);
      function.shared_carveout = value;
    } else {
      set_cluster_attribute(call, function, attribute, value);
    }
  });
}

WARPGRIND_API cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache config) {
  return serve([&](Call& call) {
    function_at(call, kernel);
    call.require_one_of("the preference", config,
                        {NAMED(cudaFuncCachePreferNone), NAMED(cudaFuncCachePreferShared), NAMED(cudaFuncCachePreferL1),
                         NAMED(cudaFuncCachePreferEqual)});
  });
}

WARPGRIND_API cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*config*/) {
  return serve([&](Call& call) { function_at(call, kernel); });
}

WARPGRIND_API cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return serve([&](Call& call) { call.at(name) = function_at(call, kernel).kernel->symbol.c_str(); });
}

WARPGRIND_API cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  return serve([&](Call& call) {
    const auto& parameters = function_at(call, kernel).kernel->parameters;
    // Trying the next index is the way to count them.
    if (index >= parameters.size()) throw Failure{Error::invalid_value};
    call.at(offset) = parameters[index].offset;
    call.give_if_wanted(size, parameters[index].size);
  });
}

WARPGRIND_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                                        size_t shared_bytes) {
  return serve([&](Call& call) { call.at(blocks) = blocks_that_fit(call, kernel, threads, shared_bytes); });
}

WARPGRIND_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                                 int threads, size_t shared_bytes,
                                                                                 unsigned /*flags*/) {
  return serve([&](Call& call) { call.at(blocks) = blocks_that_fit(call, kernel, threads, shared_bytes); });
}

WARPGRIND_API cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel,
                                                               const cudaLaunchConfig_t* config) {
  return serve([&](Call& call) {
    call.at(config);
    const Function& function = function_at(call, kernel);
    uint32_t most = function.allows_large_clusters ? Architecture::largest_cluster : Architecture::portable_cluster;
    if (function.kernel->max_cluster != 0) most = std::min(most, function.kernel->max_cluster);
    if (function.required_cluster) most = function.required_cluster->count();
    call.at(size) = call.context.architecture().has_clusters() ? static_cast<int>(most) : 0;
  });
}

// A cluster lies within one group of multiprocessors, and an H100's smallest has sixteen.
WARPGRIND_API cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                                         const cudaLaunchConfig_t* config) {
  return serve([&](Call& call) {
    constexpr uint32_t group = 16;
    const GivenLaunch given = read_configuration(call, call.at(config), kernel, nullptr);
    const uint64_t size = given.cluster.value_or(function_at(call, kernel).required_cluster.value_or(Dim3())).count();
    call.require(size != 0, "is given a cluster with no blocks", Error::invalid_cluster_size);
    const uint64_t each =
        blocks_that_fit(call, kernel, static_cast<int>(size_of(given.block).count()), given.dynamic_shared_bytes);
    const uint32_t multiprocessors = call.context.architecture().multiprocessors;
    call.at(clusters) =
        static_cast<int>(size <= 2 ? multiprocessors * each / size : multiprocessors / group * (group * each / size));
  });
}

WARPGRIND_API cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks,
                                                                    int threads) {
  return serve([&](Call& call) {
    call.require_between("the number of blocks", blocks, 1, blocks_that_fit(call, kernel, threads, 0));
    size_t most = function_at(call, kernel).dynamic_shared_limit;
    while (blocks_that_fit(call, kernel, threads, most) < blocks) most -= std::min<size_t>(most, 128);
    call.at(bytes) = most;
  });
}

}  // namespace warpgrind::cudart
