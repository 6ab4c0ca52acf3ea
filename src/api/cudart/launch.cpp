#include "finding/compose.h"

#include <array>
#include <span>

#include "api/cudart/presented_device.h"
#include "api/cudart/serve.h"
#include "checks/wording.h"
#include "core/kernel_task.h"
#include "core/newer_gpu.h"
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
};

[[noreturn]] void refuse_clusters(Call& call) {
  call.unsupported(
      compose("with clusters, which compute capability {} lacks", call.context.architecture().capability()));
}

void launch(Call& call, const GivenLaunch& given, cudaStream_t handle) {
  const auto task = std::make_shared<KernelTask>(
      call, LaunchRequest{function_at(call, given.function), size_of(given.grid), size_of(given.block),
                          given.dynamic_shared_bytes, given.arguments, given.cooperative, address_of(given.function)});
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

// Gives whether the launch is cooperative. Attributes that are only hints change nothing here.
bool read_attributes(Call& call, const cudaLaunchConfig_t& config) {
  bool cooperative = false;
  if (config.numAttrs != 0) call.at(config.attrs, config.numAttrs);
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative) cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 1) {
      refuse_clusters(call);
    }
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
        attribute.id == cudaLaunchAttributeLaunchCompletionEvent) {
      call.unsupported("with an event among its attributes");
    }
  }
  return cooperative;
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
    const bool cooperative = read_attributes(call, call.at(config));
    launch(call, {kernel, config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments, cooperative},
           config->stream);
  });
}

WARPGRIND_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return serve([&](Call& call) {
    const auto architecture = static_cast<int>(call.context.architecture().number);
    const Function& function = function_at(call, kernel);
    call.at(attributes) = {.sharedSizeBytes = function.kernel->static_shared_bytes,
                           .constSizeBytes = function.constant_bytes,
                           .localSizeBytes = function.kernel->local_bytes,
                           .maxThreadsPerBlock = static_cast<int>(function.kernel->max_threads),
                           .numRegs = presented::registers_per_thread,
                           .ptxVersion = architecture,
                           .binaryVersion = architecture,
                           .maxDynamicSharedSizeBytes = static_cast<int>(function.dynamic_shared_limit),
                           .preferredShmemCarveout = function.shared_carveout};
  });
}

WARPGRIND_API cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return serve([&](Call& call) {
    Function& function = function_at(call, kernel);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      const uint32_t most = call.context.architecture().shared_per_block_opted_in;
      const uint64_t wanted = uint64_t{function.kernel->static_shared_bytes} + value;
      call.require(value >= 0 && (wanted <= most || allow_newer_shared_size(call, wanted)),
                   compose("asks for {} bytes of shared memory, and this kernel can have 0 to {}", value,
                           most - function.kernel->static_shared_bytes));
      function.dynamic_shared_limit = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      call.require_between("the carve-out", value, -1, 100);
      function.shared_carveout = value;
    } else {
      refuse_clusters(call);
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
