// Launches, streams, events and graphs.
#include <span>

#include "api/cudart/versions.h"
#include "api/driver/serve.h"
#include "core/modules.h"

extern "C" [[gnu::tls_model("initial-exec")]] thread_local bool warpgrind_per_thread_default;

namespace warpgrind::driver {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

// Gives `use` a pointer to each argument. The driver also takes them all in one buffer.
template <class Use>
cudaError_t with_arguments(const void* function, void** arguments, void** extra, Use use) {
  if (extra == nullptr || *extra == CU_LAUNCH_PARAM_END) return use(arguments);
  std::vector<void*> pointers;
  const bool is_per_thread = warpgrind_per_thread_default;
  const cudaError_t status = serve([&](Call& call) {
    call.require(arguments == nullptr, "is given its arguments both in `kernelParams` and in `extra`");
    char* buffer = nullptr;
    size_t size = 0;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
      if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<char*>(extra[1]);
      if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = call.at(static_cast<const size_t*>(extra[1]));
    }
    for (const Kernel::Parameter& parameter : function_at(call, function).kernel->parameters) {
      call.require_that(buffer != nullptr && parameter.offset + parameter.size <= size, Error::invalid_value,
                        "is given {} bytes of arguments, and the kernel takes more", size);
      pointers.push_back(buffer + parameter.offset);
    }
  });
  warpgrind_per_thread_default = is_per_thread;
  return status == cudaSuccess ? use(pointers.data()) : status;
}

cudaLaunchConfig_t translated(const CUlaunchConfig& given) {
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes,
          given.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(given.attrs),
          given.numAttrs};
}

cudaError_t ask_about_clusters(decltype(cudaOccupancyMaxActiveClusters) ask, int* result, const void* function,
                               const CUlaunchConfig* given) {
  if (given == nullptr) return ask(result, function, nullptr);
  const cudaLaunchConfig_t config = translated(*given);
  return ask(result, function, &config);
}

cudaError_t launch(const CUlaunchConfig& given, const void* function, void** arguments, void** extra) {
  const cudaLaunchConfig_t config = translated(given);
  return with_arguments(function, arguments, extra,
                        [&](void** pointers) { return cudaLaunchKernelExC(&config, function, pointers); });
}

template <class Use>
cudaError_t with_kernel_node(const CUDA_KERNEL_NODE_PARAMS* given, Use use) {
  if (given == nullptr) return use(nullptr);
  void* const function = given->func != nullptr ? static_cast<void*>(given->func) : given->kern;
  return with_arguments(function, given->kernelParams, given->extra, [&](void** pointers) {
    const cudaKernelNodeParams node{function,
                                    {given->gridDimX, given->gridDimY, given->gridDimZ},
                                    {given->blockDimX, given->blockDimY, given->blockDimZ},
                                    given->sharedMemBytes,
                                    pointers};
    return use(&node);
  });
}

cudaError_t get_attribute(int* value, CUfunction_attribute attribute, const void* function) {
  cudaFuncAttributes all{};
  if (const cudaError_t status = cudaFuncGetAttributes(&all, function); status != cudaSuccess) return status;
  // In the order of their numbers.
  const std::array values{all.maxThreadsPerBlock,
                          static_cast<int>(all.sharedSizeBytes),
                          static_cast<int>(all.constSizeBytes),
                          static_cast<int>(all.localSizeBytes),
                          all.numRegs,
                          all.ptxVersion,
                          all.binaryVersion,
                          all.cacheModeCA,
                          all.maxDynamicSharedSizeBytes,
                          all.preferredShmemCarveout,
                          all.clusterDimMustBeSet,
                          all.requiredClusterWidth,
                          all.requiredClusterHeight,
                          all.requiredClusterDepth,
                          all.nonPortableClusterSizeAllowed};
  return serve([&](Call& call) {
    call.require_between("the attribute", attribute, 0, CU_FUNC_ATTRIBUTE_MAX - 1);
    call.at(value) = attribute < values.size() ? values[attribute] : 0;
  });
}

// The block size that keeps most threads resident, and the largest of several such.
cudaError_t best_block_size(int* grid, int* block, const void* function, CUoccupancyB2DSize shared_for, size_t shared,
                            int limit) {
  int most = 0;
  int multiprocessors = 0;
  cudaError_t status = get_attribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (status == cudaSuccess) status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  std::pair best{0, 0};
  for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0 && status == cudaSuccess;
       threads = (threads - 1) / 32 * 32) {
    int blocks = 0;
    status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads,
                                                           shared_for != nullptr ? shared_for(threads) : shared);
    if (blocks * threads > best.first * best.second) best = {blocks, threads};
  }
  if (status != cudaSuccess) return status;
  return serve([&](Call& call) {
    call.at(grid) = best.first * multiprocessors;
    call.at(block) = best.second;
  });
}

}  // namespace

// clang-format off
DRIVER(cuLaunchKernel, current_context,
  (void* function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
   CUstream stream, void** arguments, void** extra),
  launch({gx, gy, gz, bx, by, bz, shared, stream}, function, arguments, extra))
DRIVER(cuLaunchKernelEx, current_context, (const CUlaunchConfig* config, void* function, void** arguments, void** extra),
  config != nullptr ? launch(*config, function, arguments, extra) : cudaLaunchKernelExC(nullptr, function, arguments))
DRIVER(cuLaunchCooperativeKernel, current_context,
  (void* function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
   CUstream stream, void** arguments),
  cudaLaunchCooperativeKernel(function, {gx, gy, gz}, {bx, by, bz}, arguments, shared, stream))
DRIVER_LIKE(cuLaunchHostFunc, current_context, cudaLaunchHostFunc)

DRIVER(cuFuncGetAttribute, initialised, (int* value, CUfunction_attribute attribute, void* function),
  get_attribute(value, attribute, function))
DRIVER(cuKernelGetAttribute, initialised, (int* value, CUfunction_attribute attribute, void* kernel),
  get_attribute(value, attribute, kernel))
DRIVER(cuKernelSetAttribute, initialised, (cudaFuncAttribute attribute, int value, void* kernel),
  cudaFuncSetAttribute(kernel, attribute, value))
DRIVER_LIKE(cuFuncSetAttribute, initialised, cudaFuncSetAttribute)
DRIVER_LIKE(cuFuncSetCacheConfig, initialised, cudaFuncSetCacheConfig)
DRIVER_LIKE(cuKernelSetCacheConfig, initialised, cudaFuncSetCacheConfig)
DRIVER_LIKE(cuFuncGetName, initialised, cudaFuncGetName)
DRIVER_LIKE(cuKernelGetName, initialised, cudaFuncGetName)
DRIVER_LIKE(cuFuncGetParamInfo, initialised, cudaFuncGetParamInfo)
DRIVER_LIKE(cuKernelGetParamInfo, initialised, cudaFuncGetParamInfo)
DRIVER_LIKE(cuOccupancyMaxActiveBlocksPerMultiprocessor, current_context, cudaOccupancyMaxActiveBlocksPerMultiprocessor)
DRIVER_LIKE(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, current_context,
  cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
DRIVER_LIKE(cuOccupancyAvailableDynamicSMemPerBlock, current_context, cudaOccupancyAvailableDynamicSMemPerBlock)
DRIVER(cuOccupancyMaxActiveClusters, current_context, (int* count, void* function, const CUlaunchConfig* config),
  ask_about_clusters(cudaOccupancyMaxActiveClusters, count, function, config))
DRIVER(cuOccupancyMaxPotentialClusterSize, current_context, (int* size, void* function, const CUlaunchConfig* config),
  ask_about_clusters(cudaOccupancyMaxPotentialClusterSize, size, function, config))
DRIVER(cuOccupancyMaxPotentialBlockSize, current_context,
  (int* grid, int* block, void* function, CUoccupancyB2DSize shared_for, size_t shared, int limit),
  best_block_size(grid, block, function, shared_for, shared, limit))
DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, current_context,
  (int* grid, int* block, void* function, CUoccupancyB2DSize shared_for, size_t shared, int limit),
  best_block_size(grid, block, function, shared_for, shared, limit))

DRIVER_LIKE(cuStreamCreate, current_context, cudaStreamCreateWithFlags)
DRIVER_LIKE(cuStreamCreateWithPriority, current_context, cudaStreamCreateWithPriority)
DRIVER_LIKE(cuStreamDestroy_v2, initialised, cudaStreamDestroy)
DRIVER_LIKE(cuStreamSynchronize, initialised, cudaStreamSynchronize)
DRIVER_LIKE(cuStreamQuery, initialised, cudaStreamQuery)
DRIVER_LIKE(cuStreamWaitEvent, initialised, cudaStreamWaitEvent)
DRIVER_LIKE(cuStreamAddCallback, initialised, cudaStreamAddCallback)
DRIVER_LIKE(cuStreamGetFlags, initialised, cudaStreamGetFlags)
DRIVER_LIKE(cuStreamGetPriority, initialised, cudaStreamGetPriority)
DRIVER_LIKE(cuStreamGetId, initialised, cudaStreamGetId)
DRIVER_LIKE(cuStreamGetDevice, initialised, cudaStreamGetDevice)
DRIVER_LIKE(cuStreamAttachMemAsync, initialised, cudaStreamAttachMemAsync)
DRIVER_LIKE(cuStreamBeginCapture_v2, initialised, cudaStreamBeginCapture)
DRIVER_LIKE(cuStreamEndCapture, initialised, cudaStreamEndCapture)
DRIVER_LIKE(cuStreamIsCapturing, initialised, cudaStreamIsCapturing)
DRIVER_LIKE(cuThreadExchangeStreamCaptureMode, initialised, cudaThreadExchangeStreamCaptureMode)

DRIVER_LIKE(cuEventCreate, current_context, cudaEventCreateWithFlags)
DRIVER_LIKE(cuEventDestroy_v2, initialised, cudaEventDestroy)
DRIVER_LIKE(cuEventRecord, initialised, cudaEventRecord)
DRIVER_LIKE(cuEventRecordWithFlags, initialised, cudaEventRecordWithFlags)
DRIVER_LIKE(cuEventQuery, initialised, cudaEventQuery)
DRIVER_LIKE(cuEventSynchronize, initialised, cudaEventSynchronize)
DRIVER(cuEventElapsedTime, initialised, (float* time, CUevent start, CUevent end), cudaEventElapsedTime(time, start, end))
DRIVER_LIKE(cuEventElapsedTime_v2, initialised, cudaEventElapsedTime)

DRIVER_LIKE(cuGraphCreate, initialised, cudaGraphCreate)
DRIVER_LIKE(cuGraphClone, initialised, cudaGraphClone)
DRIVER_LIKE(cuGraphDestroy, initialised, cudaGraphDestroy)
DRIVER_LIKE(cuGraphDestroyNode, initialised, cudaGraphDestroyNode)
DRIVER_LIKE(cuGraphGetNodes, initialised, cudaGraphGetNodes)
DRIVER_LIKE(cuGraphGetRootNodes, initialised, cudaGraphGetRootNodes)
DRIVER_LIKE(cuGraphNodeGetType, initialised, cudaGraphNodeGetType)
DRIVER_LIKE(cuGraphAddEmptyNode, initialised, cudaGraphAddEmptyNode)
DRIVER_LIKE(cuGraphAddHostNode, initialised, cudaGraphAddHostNode)
DRIVER_LIKE(cuGraphAddMemsetNode, initialised, cudaGraphAddMemsetNode)
DRIVER_LIKE(cuGraphAddChildGraphNode, initialised, cudaGraphAddChildGraphNode)
DRIVER_LIKE(cuGraphAddEventRecordNode, initialised, cudaGraphAddEventRecordNode)
DRIVER_LIKE(cuGraphAddEventWaitNode, initialised, cudaGraphAddEventWaitNode)
DRIVER_LIKE(cuGraphInstantiateWithFlags, current_context, cudaGraphInstantiateWithFlags)
DRIVER_LIKE(cuGraphExecUpdate_v2, initialised, cudaGraphExecUpdate)
DRIVER_LIKE(cuGraphExecDestroy, initialised, cudaGraphExecDestroy)
DRIVER_LIKE(cuGraphUpload, initialised, cudaGraphUpload)
DRIVER_LIKE(cuGraphLaunch, initialised, cudaGraphLaunch)
DRIVER(cuGraphAddKernelNode_v2, initialised,
  (CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count, const CUDA_KERNEL_NODE_PARAMS* given),
  with_kernel_node(given, [&](const cudaKernelNodeParams* kernel) {
    return cudaGraphAddKernelNode(node, graph, after, count, kernel); }))
DRIVER(cuGraphExecKernelNodeSetParams_v2, initialised,
  (CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given),
  with_kernel_node(given, [&](const cudaKernelNodeParams* kernel) {
    return cudaGraphExecKernelNodeSetParams(exec, node, kernel); }))
// clang-format on

}  // namespace warpgrind::driver
