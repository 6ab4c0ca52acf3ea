// Breaks the rules that depend on what a program did before: limits, captures, graph memory, pools and flags.
// `rules.out` is this program's output on a real GPU.
#include <cstdio>

#include "try.cuh"

// Makes the call while `stream` is being captured, and shows whether the capture survives.
#define CAPTURED(...)                                                             \
  (cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), TRY(__VA_ARGS__), \
   show("  its capture", cudaStreamEndCapture(stream, &graph)))

namespace {

__global__ void nothing() {}
__global__ void uses_heap(void** block) { free(*block = malloc(16)); }
__global__ void may_print(bool prints) {
  if (prints) printf("printed\n");
}

constexpr auto up = cudaMemcpyHostToDevice;
constexpr auto down = cudaMemcpyDeviceToHost;
constexpr auto across = cudaMemcpyDeviceToDevice;
constexpr size_t size = 4096;
constexpr cudaMemLocation first_device{cudaMemLocationTypeDevice, 0};
alignas(4096) char host[2 * size];
char *device, *pinned, *managed;
void* pointer;
cudaStream_t stream, other;
cudaEvent_t event;
cudaGraph_t graph, second_graph;
cudaGraphExec_t executable, second_executable;
cudaGraphNode_t node, second_node;

void limits() {
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  TRY(LAUNCH(nothing<<<1, 1>>>()));
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  TRY(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  TRY(LAUNCH(uses_heap<<<1, 1>>>(reinterpret_cast<void**>(device))));
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  TRY(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 24 << 20));
  TRY(LAUNCH(may_print<<<1, 1>>>(false)));
  TRY(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 32 << 20));
  TRY(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  TRY(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 4096));
}

void flags() {
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  TRY(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  TRY(cudaDeviceSetCacheConfig(cudaFuncCache(9)));
  TRY(cudaFuncSetCacheConfig(nothing, cudaFuncCache(9)));
  TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(9)));
  TRY(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  TRY(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  TRY(cudaMemPrefetchAsync(managed, size, first_device, 1, stream));
  TRY(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle));
  TRY(cudaStreamAttachMemAsync(stream, managed + 16, 0, cudaMemAttachSingle));
  TRY(cudaStreamAttachMemAsync(stream, managed, 16, cudaMemAttachSingle));
  TRY(cudaStreamAttachMemAsync(stream, managed, size, cudaMemAttachSingle));
  TRY(cudaStreamDestroy(cudaStreamPerThread));
  TRY(cudaMemcpy2D(device, size_t{1} << 32, host, 16, 16, 1, up));
}

void registration() {
  TRY(cudaHostRegister(host, size, cudaHostRegisterMapped | cudaHostRegisterReadOnly));
  TRY(cudaMemcpy(device, host, size, up));
  TRY(cudaHostUnregister(host + 16));
  TRY(cudaHostUnregister(host));
  TRY(cudaHostRegister(host + size, size, cudaHostRegisterDefault));
  TRY(cudaMemcpy(device, host + size - 16, 32, up));
  TRY(cudaHostUnregister(host + size));
}

void captures() {
  cudaStreamCaptureStatus status;
  cudaArray_t array;
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
  cudaMallocArray(&array, &channels, 16, 16);
  cudaEventRecord(event, other);
  CAPTURED(cudaStreamQuery(nullptr));
  CAPTURED(cudaStreamQuery(other));
  CAPTURED(cudaStreamSynchronize(other));
  CAPTURED(cudaEventQuery(event));
  CAPTURED(cudaEventSynchronize(event));
  CAPTURED(cudaStreamIsCapturing(nullptr, &status));
  CAPTURED(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
  CAPTURED(cudaMemPrefetchAsync(managed, size, first_device, 0, stream));
  CAPTURED(cudaMemAdvise(managed, size, cudaMemAdviseSetReadMostly, first_device));
  CAPTURED(cudaHostRegister(host, size, 0));
  CAPTURED(cudaFreeArray(array));
  CAPTURED(cudaFree(nullptr));
  CAPTURED(cudaMallocAsync(&pointer, size, other));
  CAPTURED(cudaFreeAsync(device, stream));
  CAPTURED(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CAPTURED(cudaMemcpyPeer(device, 0, device + 64, 0, 16));
  CAPTURED(cudaMemcpyAsync(host, device, size, down, other));
  CAPTURED(cudaMemset(device, 0, size));
  CAPTURED(cudaEventRecord(event, nullptr));
  cudaMallocAsync(&pointer, size, other);
  CAPTURED(cudaFreeAsync(pointer, other));
  cudaMallocAsync(&pointer, size, other);
  CAPTURED(cudaFreeAsync(pointer, stream));
  CAPTURED(cudaEventRecord(event, stream));
  TRY(cudaEventSynchronize(event));
  TRY(cudaEventQuery(event));
  TRY(cudaStreamWaitEvent(other, event));
}

void capture_allocation(bool frees) {
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&pointer, size, stream);
  cudaMemsetAsync(pointer, 0, size, stream);
  if (frees) cudaFreeAsync(pointer, stream);
  cudaStreamEndCapture(stream, &graph);
}

void graph_memory() {
  capture_allocation(true);
  TRY(cudaGraphClone(&second_graph, graph));
  cudaGraphCreate(&second_graph, 0);
  TRY(cudaGraphAddChildGraphNode(&node, second_graph, nullptr, 0, graph));
  TRY(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, pointer));
  TRY(cudaGraphAddMemFreeNode(&node, second_graph, nullptr, 0, pointer));
  TRY(cudaGraphAddMemFreeNode(&node, second_graph, nullptr, 0, device));
  cudaGraphNode_t from[2], to[2];
  size_t edges = 2;
  cudaGraphGetEdges(graph, from, to, nullptr, &edges);
  TRY(cudaGraphRemoveDependencies(graph, from, to, nullptr, 1));
  TRY(cudaGraphDestroyNode(to[0]));
  TRY(cudaGraphInstantiate(&executable, graph, 0));
  TRY(cudaGraphInstantiate(&second_executable, graph, 0));
  TRY(cudaGraphExecDestroy(executable));
  TRY(cudaGraphInstantiate(&executable, graph, 0));

  capture_allocation(false);
  TRY(cudaGraphInstantiate(&executable, graph, 0));
  TRY(cudaGraphLaunch(executable, stream));
  TRY(cudaGraphLaunch(executable, stream));
  TRY(cudaFreeAsync(pointer, stream));
  TRY(cudaGraphLaunch(executable, stream));
  TRY(cudaStreamSynchronize(stream));
  TRY(cudaFree(pointer));
  cudaGraphCreate(&second_graph, 0);
  TRY(cudaGraphAddMemFreeNode(&node, second_graph, nullptr, 0, pointer));
  TRY(cudaGraphInstantiate(&second_executable, second_graph, 0));
  TRY(cudaGraphLaunch(second_executable, stream));
  TRY(cudaGraphLaunch(executable, stream));
  TRY(cudaGraphLaunch(second_executable, stream));
  TRY(cudaStreamSynchronize(stream));
}

void graph_updates() {
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&node, graph, nullptr, 0);
  cudaGraphAddMemcpyNode1D(&second_node, graph, nullptr, 0, device, pinned, size, up);
  TRY(cudaGraphAddDependencies(graph, &node, &node, nullptr, 1));
  TRY(cudaGraphInstantiate(&executable, graph, 1 << 20));
  TRY(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagUpload));
  TRY(cudaGraphInstantiate(&executable, graph, 0));
  TRY(cudaGraphNodeSetEnabled(executable, node, 0));
  TRY(cudaGraphNodeSetEnabled(executable, second_node, 0));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(executable, second_node, device, pinned, 16, up));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(executable, second_node, device, pinned, 0, up));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(executable, second_node, pinned, device, 16, down));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(executable, second_node, device, device + 64, 16, across));
  TRY(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, pinned, 0, up));
  cudaMemsetParams fill{device + 1, 0, 0, 4, 4, 1};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  fill = {device, 0, 0, 4, 0, 1};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  fill = {device, 0, 0x100, 1, 4, 1};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  cudaGraphCreate(&second_graph, 0);
  cudaGraphAddChildGraphNode(&node, second_graph, nullptr, 0, graph);
  cudaGraph_t child;
  cudaGraphChildGraphNodeGetGraph(node, &child);
  TRY(cudaGraphDestroy(child));
}

void pools() {
  cudaMemPool_t pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = first_device;
  properties.maxSize = 32 << 20;
  TRY(cudaMemPoolCreate(&pool, &properties));
  TRY(cudaMallocFromPoolAsync(&pointer, 128 << 20, pool, stream));
  TRY(cudaMallocFromPoolAsync(&pointer, 16 << 20, pool, stream));
  const cudaMemAccessDesc no_access{first_device, cudaMemAccessFlagsProtNone};
  TRY(cudaMemPoolSetAccess(pool, &no_access, 1));
  TRY(cudaDeviceReset());
  TRY(cudaMemset(pointer, 0, size));
  TRY(cudaFreeAsync(pointer, nullptr));
  TRY(cudaMallocFromPoolAsync(&pointer, size, pool, nullptr));
  TRY(cudaMemPoolDestroy(pool));
  TRY(cudaFree(pointer));
}

void textures() {
  cudaArray_t array;
  cudaTextureObject_t texture;
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
  TRY(cudaMalloc3DArray(&array, &channels, {16, 16, 4}, cudaArrayTextureGather));
  TRY(cudaMalloc3DArray(&array, &channels, {16, 0, 0}, cudaArrayTextureGather));
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {device, channels, 16, 4, 32};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  resource.res.pitch2D = {device, channels, 4, 70000, 32};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {device, channels, size};
  const cudaResourceViewDesc view{};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, &view));
  TRY(cudaMallocArray(&array, &channels, 16, 16));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 64, 6, 2, up));
  TRY(cudaMemcpy2DToArray(array, 2, 0, host, 64, 8, 2, up));
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (void (*group)() : {limits, flags, registration, graph_memory, graph_updates, pools, textures, captures}) {
    cudaMalloc(&device, size);
    cudaMallocHost(&pinned, size);
    cudaMallocManaged(&managed, size);
    cudaStreamCreate(&stream);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    group();
    cudaDeviceReset();
  }
}
