// Misuses the runtime API and prints what each call returns. `error_codes.out` is this program's output on a real GPU.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "try.cuh"

namespace {

__device__ int table[4];
__global__ void nothing() {}
__global__ void take_from_heap(void** block) { *block = malloc(16); }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void with_shared(int* out) {
  __shared__ int cells[1024];
  cells[threadIdx.x] = 1;
  __syncthreads();
  *out = cells[0];
}

constexpr auto up = cudaMemcpyHostToDevice;
constexpr auto down = cudaMemcpyDeviceToHost;
constexpr auto across = cudaMemcpyDeviceToDevice;
constexpr size_t size = 4096;
alignas(4096) char host[2 * size];
char *device, *other, *pinned, *managed, *freed;
void* pointer;
size_t number;
int value;

void devices() {
  cudaDeviceProp properties;
  TRY(cudaSetDevice(-1));
  TRY(cudaSetDevice(99));
  TRY(cudaGetDevice(nullptr));
  TRY(cudaGetDeviceCount(nullptr));
  TRY(cudaGetDeviceProperties(&properties, 99));
  TRY(cudaGetDeviceProperties(nullptr, 0));
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  TRY(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  TRY(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  TRY(cudaSetDeviceFlags(0x10000));
  TRY(cudaDeviceSetLimit(cudaLimit(99), 1));
  TRY(cudaDeviceGetLimit(&number, cudaLimit(99)));
  TRY(cudaDeviceSetLimit(cudaLimitStackSize, size_t{1} << 30));
  TRY(cudaDeviceCanAccessPeer(&value, 0, 0));
  TRY(cudaDeviceCanAccessPeer(&value, 0, 99));
  TRY(cudaDeviceEnablePeerAccess(0, 0));
  TRY(cudaDeviceEnablePeerAccess(99, 0));
  TRY(cudaDeviceDisablePeerAccess(99));
  TRY(cudaRuntimeGetVersion(nullptr));
}

void allocation() {
  cudaPointerAttributes attributes;
  unsigned flags;
  TRY(cudaMalloc(nullptr, 4));
  TRY(cudaMalloc(&pointer, 0));
  std::printf("an empty allocation is %s\n", pointer ? "not null" : "null");
  TRY(cudaMalloc(&pointer, size_t{1} << 44));
  TRY(cudaMalloc(&pointer, size_t(-4)));
  TRY(cudaMallocHost(&pointer, 0));
  TRY(cudaMallocManaged(&pointer, 0));
  TRY(cudaMallocManaged(&pointer, 4, 0));
  TRY(cudaHostAlloc(&pointer, 4, 0x100));
  TRY(cudaMallocPitch(&pointer, nullptr, 4, 4));
  TRY(cudaMallocPitch(&pointer, &number, 0, 4));
  TRY(cudaMallocPitch(&pointer, &number, 513, 4));
  std::printf("513 bytes get a pitch of %zu\n", number);
  TRY(cudaFree(pointer));
  TRY(cudaFree(nullptr));
  TRY(cudaFree(freed));
  TRY(cudaFree(device + 8));
  TRY(cudaFree(host));
  TRY(cudaFree(pinned));
  TRY(cudaFreeHost(nullptr));
  TRY(cudaFreeHost(device));
  TRY(cudaFreeHost(managed));
  TRY(cudaFreeHost(host));
  TRY(cudaFreeHost(pinned + 8));
  TRY(cudaFreeAsync(nullptr, 0));
  TRY(cudaFreeAsync(host, 0));
  TRY(cudaHostRegister(nullptr, size, 0));
  TRY(cudaHostRegister(host, 0, 0));
  TRY(cudaHostRegister(host, size, 0x100));
  TRY(cudaHostRegister(pinned, size, 0));
  TRY(cudaHostRegister(device, size, 0));
  TRY(cudaHostUnregister(host));
  TRY(cudaHostUnregister(pinned));
  TRY(cudaHostGetDevicePointer(&pointer, host, 0));
  TRY(cudaHostGetDevicePointer(&pointer, pinned, 1));
  TRY(cudaHostGetDevicePointer(&pointer, pinned + 8, 0));
  TRY(cudaHostGetFlags(&flags, host));
  TRY(cudaHostRegister(host, size, 0));
  TRY(cudaHostRegister(host + 64, size, 0));
  TRY(cudaHostUnregister(host + 64));
  TRY(cudaFreeHost(host));
  TRY(cudaHostUnregister(host));
  for (char* place : {host, device + 8, pinned, managed, static_cast<char*>(nullptr)}) {
    TRY(cudaPointerGetAttributes(&attributes, place));
    std::printf("type %d, device %d, device pointer %d, host pointer %d\n", attributes.type, attributes.device,
                attributes.devicePointer == place, attributes.hostPointer == place);
  }
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, absent = {cudaMemLocationTypeDevice, 99};
  TRY(cudaMemPrefetchAsync(managed, size, gpu, 0));
  TRY(cudaMemPrefetchAsync(managed, size, absent, 0));
  TRY(cudaMemPrefetchAsync(managed, 0, gpu, 0));
  TRY(cudaMemPrefetchAsync(managed, size << 12, gpu, 0));
  TRY(cudaMemPrefetchAsync(device, size, gpu, 0));
  TRY(cudaMemAdvise(device, size, cudaMemAdviseSetReadMostly, gpu));
  TRY(cudaStreamAttachMemAsync(0, device, 0, cudaMemAttachGlobal));
}

void copies() {
  TRY(cudaMemcpy(device, host, size + 1, up));
  TRY(cudaMemcpy(host, device + 1, size, down));
  TRY(cudaMemcpy(other, device, size + 1, across));
  TRY(cudaMemcpy(pinned + 1, device, size, down));
  TRY(cudaMemcpy(managed + 1, device, size, across));
  TRY(cudaMemcpy(nullptr, host, 4, up));
  TRY(cudaMemcpy(device, nullptr, 4, up));
  TRY(cudaMemcpy(nullptr, device, 4, down));
  TRY(cudaMemcpy(host, nullptr, 4, down));
  TRY(cudaMemcpy(nullptr, nullptr, 0, up));
  TRY(cudaMemcpy(freed, host, 4, up));
  TRY(cudaMemcpy(device, host, 4, cudaMemcpyKind(9)));
  TRY(cudaMemcpy(host, device, 4, up));
  TRY(cudaMemcpy(device, host, 4, down));
  TRY(cudaMemcpy(device, host, 4, across));
  TRY(cudaMemcpy(host, device, 4, across));
  TRY(cudaMemcpy(device, other, 4, up));
  TRY(cudaMemcpy(device, other, 4, down));
  TRY(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  TRY(cudaMemcpy(host, device, 4, cudaMemcpyHostToHost));
  TRY(cudaMemcpy(host, host + 8, 4, up));
  TRY(cudaMemcpy(host, host + 8, 4, down));
  TRY(cudaMemcpy(pinned, device, 4, up));
  TRY(cudaMemcpy(device, pinned, 4, down));
  TRY(cudaMemcpy(pinned, device, 4, across));
  TRY(cudaMemcpy(managed, host, 4, down));
  TRY(cudaMemcpy(managed, device, 4, up));
  TRY(cudaMemcpy2D(device, 8, host, 16, 16, 2, up));
  TRY(cudaMemcpy2D(device, 16, host, 8, 16, 2, up));
  TRY(cudaMemcpy2D(device, 16, host, 8, 16, 1, up));
  TRY(cudaMemcpy2D(device, 2048, host, 16, 16, 3, up));
  TRY(cudaMemcpy2D(device, 16, host, 16, 0, 3, up));
  TRY(cudaMemcpyPeer(device, 99, other, 0, 4));
  TRY(cudaMemset(device, 0, size + 1));
  TRY(cudaMemset(nullptr, 0, 4));
  TRY(cudaMemset(nullptr, 0, 0));
  TRY(cudaMemset(host, 0, 4));
  TRY(cudaMemset(pinned, 0, 4));
  TRY(cudaMemset2D(device, 8, 0, 16, 2));
  TRY(cudaMemset2D(device, 8, 0, 16, 1));
  TRY(cudaMemcpyToSymbol(table, host, 17));
  TRY(cudaMemcpyToSymbol(table, host, 8, 12));
  TRY(cudaMemcpyToSymbol(table, host, 4, 0, down));
  TRY(cudaMemcpyFromSymbol(host, table, 4, 0, up));
  TRY(cudaMemcpyToSymbol("table", host, 4));
  TRY(cudaMemcpyToSymbol(device, host, 4));
  TRY(cudaGetSymbolAddress(&pointer, host));
  TRY(cudaGetSymbolSize(&number, host));
  cudaMemcpy3DParms box = {};
  TRY(cudaMemcpy3D(nullptr));
  box.extent = {16, 2, 2};
  box.kind = up;
  TRY(cudaMemcpy3D(&box));
  box.srcPtr = {host, 8, 16, 2};
  box.dstPtr = {device, 16, 16, 2};
  TRY(cudaMemcpy3D(&box));
  box.srcPtr = {host, 16, 16, 1};
  TRY(cudaMemcpy3D(&box));

  TRY(cudaMemcpy(device + 4, device, 64, across));
  char* from_kernel;
  take_from_heap<<<1, 1>>>(reinterpret_cast<void**>(device));
  cudaMemcpy(&from_kernel, device, sizeof from_kernel, down);
  TRY(cudaMemcpy(host, from_kernel, 16, down));
  TRY(cudaMemcpy(from_kernel, host, 16, up));
  TRY(cudaMemcpy(device, from_kernel, 16, across));
  TRY(cudaMemset(from_kernel, 0, 16));
}

void launches() {
  cudaFuncAttributes attributes;
  int* out = reinterpret_cast<int*>(device);
  TRY(LAUNCH(nothing<<<0, 1>>>()));
  TRY(LAUNCH(nothing<<<1, 0>>>()));
  TRY(LAUNCH(nothing<<<1, 1025>>>()));
  TRY(LAUNCH(nothing<<<1, dim3(64, 64)>>>()));
  TRY(LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>()));
  TRY(LAUNCH(nothing<<<dim3(1, 65536), 1>>>()));
  TRY(LAUNCH(nothing<<<0x80000000U, 1>>>()));
  TRY(LAUNCH(nothing<<<1, 1, 49153>>>()));
  TRY(LAUNCH(with_shared<<<1, 1, 49152>>>(out)));
  TRY(LAUNCH(bounded<<<1, 65>>>()));
  TRY(cudaLaunchKernel(host, 1, 1, nullptr));
  TRY(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, nullptr));
  TRY(cudaLaunchKernel(with_shared, 1, 1, nullptr));
  TRY(cudaLaunchCooperativeKernel(nothing, 100000, 1024, nullptr));
  TRY(cudaFuncGetAttributes(&attributes, host));
  TRY(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  TRY(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  TRY(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
  TRY(LAUNCH(nothing<<<1, 1, 1025>>>()));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 0, 0));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 2048, 0));
  std::printf("%d blocks of 2048 threads fit\n", value);
}

void streams_and_events() {
  cudaStream_t stream;
  cudaEvent_t recorded, fresh, untimed;
  float milliseconds;
  TRY(cudaStreamCreate(nullptr));
  TRY(cudaStreamCreateWithFlags(&stream, 8));
  TRY(cudaStreamDestroy(0));
  TRY(cudaStreamDestroy(cudaStreamPerThread));
  TRY(cudaStreamCreateWithPriority(&stream, 0, 99));
  TRY(cudaEventCreate(nullptr));
  TRY(cudaEventCreateWithFlags(&fresh, 0x100));
  cudaEventCreate(&recorded);
  cudaEventCreate(&fresh);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(recorded);
  cudaEventRecord(untimed);
  cudaDeviceSynchronize();
  TRY(cudaEventQuery(fresh));
  TRY(cudaEventSynchronize(fresh));
  TRY(cudaStreamWaitEvent(stream, fresh));
  TRY(cudaStreamWaitEvent(stream, recorded, 8));
  TRY(cudaStreamWaitEvent(stream, nullptr));
  TRY(cudaEventElapsedTime(&milliseconds, recorded, fresh));
  TRY(cudaEventElapsedTime(&milliseconds, recorded, untimed));
  TRY(cudaEventElapsedTime(nullptr, recorded, recorded));
  TRY(cudaEventRecord(nullptr));
  TRY(cudaEventDestroy(nullptr));
  TRY(cudaLaunchHostFunc(stream, nullptr, nullptr));
  cudaLaunchHostFunc(
      stream, [](void*) { std::printf("in a host function: %s\n", cudaGetErrorName(cudaMalloc(&pointer, 4))); },
      nullptr);
  cudaStreamDestroy(stream);
  cudaDeviceSynchronize();
  cudaMemPool_t pool;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  TRY(cudaMemPoolDestroy(pool));
  TRY(cudaMemPoolCreate(&pool, nullptr));
}

void captures() {
  cudaStream_t stream, side;
  cudaEvent_t fork;
  cudaGraph_t graph;
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaEventCreate(&fork);
  const auto begin = [&] { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); };
  const auto end = [&] { return cudaStreamEndCapture(stream, &graph); };
#define CAPTURED(...) (begin(), TRY(__VA_ARGS__), TRY(end()))
  TRY(end());
  TRY(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  CAPTURED(begin());
  CAPTURED(cudaStreamSynchronize(stream));
  CAPTURED(cudaStreamQuery(stream));
  CAPTURED(cudaStreamSynchronize(side));
  CAPTURED(cudaDeviceSynchronize());
  CAPTURED(cudaMalloc(&pointer, 4));
  CAPTURED(cudaMemcpy(device, host, 4, up));
  CAPTURED(cudaMemcpyAsync(device, host, 4, up, stream));
  CAPTURED(cudaMemcpyAsync(device, host, size + 1, up, stream));
  CAPTURED(LAUNCH(nothing<<<1, 1>>>()));
  CAPTURED((cudaStreamQuery(stream), cudaMemsetAsync(device, 0, 4, stream)));
  CAPTURED((cudaEventRecord(fork, stream), cudaEventSynchronize(fork)));
  CAPTURED((cudaEventRecord(fork, stream), cudaStreamWaitEvent(side, fork), cudaMemsetAsync(device, 0, 4, side)));
  CAPTURED((cudaEventRecord(fork, stream), cudaStreamWaitEvent(side, fork)));
  CAPTURED((cudaEventRecord(fork, side), cudaStreamWaitEvent(stream, fork)));
  CAPTURED((cudaEventRecord(fork, stream), cudaStreamWaitEvent(side, fork), cudaStreamEndCapture(side, &graph)));
}

void graphs() {
  cudaGraph_t graph, bigger;
  cudaGraphNode_t first, second;
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo update;
  cudaKernelNodeParams kernel = {reinterpret_cast<void*>(nothing), 1, 2048};
  TRY(cudaGraphCreate(&graph, 1));
  cudaGraphCreate(&graph, 0);
  TRY(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  TRY(cudaGraphAddMemcpyNode1D(&first, graph, nullptr, 0, device, host, size + 1, up));
  TRY(cudaGraphAddEmptyNode(&first, graph, nullptr, 1));
  cudaGraphAddEmptyNode(&first, graph, nullptr, 0);
  cudaGraphAddEmptyNode(&second, graph, &first, 1);
  TRY(cudaGraphKernelNodeGetParams(first, &kernel));
  TRY(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  TRY(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
  TRY(cudaGraphInstantiate(&executable, graph));
  cudaGraphClone(&bigger, graph);
  TRY(cudaGraphAddEmptyNode(&second, bigger, &first, 1));
  cudaGraphNode_t third;
  cudaGraphAddEmptyNode(&third, bigger, nullptr, 0);
  TRY(cudaGraphExecUpdate(executable, bigger, &update));
  std::printf("update result %d\n", update.result);
  TRY(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
  TRY(cudaGraphInstantiate(&executable, graph));
  TRY(cudaGraphLaunch(nullptr, 0));
  TRY(cudaGraphDestroy(nullptr));
}

void textures() {
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), bytes = cudaCreateChannelDesc<unsigned char>();
  const cudaChannelFormatDesc triples = {32, 32, 32, 0, cudaChannelFormatKindFloat};
  cudaArray_t array;
  TRY(cudaMallocArray(&array, &triples, 4, 4));
  TRY(cudaMallocArray(&array, &floats, 1 << 20, 4));
  TRY(cudaMallocArray(&array, nullptr, 4, 4));
  TRY(cudaMalloc3DArray(&array, &floats, {4, 4, 5}, cudaArrayCubemap));
  TRY(cudaFreeArray(nullptr));
  cudaMallocArray(&array, &floats, 4, 4);
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 1, up));
  TRY(cudaMemcpy2DToArray(array, 0, 1, host, 16, 16, 4, up));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 8, 16, 4, up));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 4, down));
  TRY(cudaMemcpy2DToArray(nullptr, 0, 0, host, 16, 16, 4, up));

  cudaTextureObject_t texture;
  cudaResourceDesc resource = {};
  cudaTextureDesc sampling = {};
  const auto create = [&] { return cudaCreateTextureObject(&texture, &resource, &sampling, nullptr); };
  TRY(create());
  resource.resType = cudaResourceTypeLinear;
  TRY((resource.res.linear = {nullptr, floats, 64}, create()));
  TRY((resource.res.linear = {device + 4, floats, 64}, create()));
  resource.resType = cudaResourceTypePitch2D;
  TRY((resource.res.pitch2D = {device, floats, 4, 4, 20}, create()));
  TRY((resource.res.pitch2D = {device, floats, 16, 4, 32}, create()));
  TRY((resource.res.pitch2D = {device, floats, 4, 4, 32}, sampling.readMode = cudaReadModeNormalizedFloat, create()));
  sampling.readMode = cudaReadModeElementType;
  TRY((resource.res.pitch2D = {device, bytes, 4, 4, 32}, sampling.filterMode = cudaFilterModeLinear, create()));
  cudaSurfaceObject_t surface;
  TRY(cudaCreateSurfaceObject(&surface, &resource));
  resource = {};
  resource.res.array.array = array;
  TRY(cudaCreateSurfaceObject(&surface, &resource));
  TRY(cudaDestroyTextureObject(0));
  TRY(cudaDestroySurfaceObject(0));
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (void (*group)() : {devices, allocation, copies, launches, streams_and_events, graphs, textures, captures}) {
    cudaMalloc(&device, size);
    cudaMalloc(&other, size);
    cudaMalloc(&freed, size);
    cudaMallocHost(&pinned, size);
    cudaMallocManaged(&managed, size);
    cudaFree(freed);
    group();
    cudaDeviceReset();
  }
}
