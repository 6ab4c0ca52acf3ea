// Uses the runtime API correctly, topic by topic. `features.out` is the output on a real GPU.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#define CHECK(...)                                                       \
  if (const cudaError_t status = (__VA_ARGS__); status != cudaSuccess) { \
    std::printf("line %d: %s\n", __LINE__, cudaGetErrorName(status));    \
    std::exit(2);                                                        \
  }

__managed__ int tally = 10;
__device__ int table[4] = {1, 2, 3, 4};

__global__ void affine(int* values, int scale, int shift) { values[threadIdx.x] = values[threadIdx.x] * scale + shift; }
__global__ void add_table() { atomicAdd(&tally, table[threadIdx.x]); }
__global__ void sample(cudaTextureObject_t flat, cudaTextureObject_t linear, cudaTextureObject_t levels,
                       cudaSurfaceObject_t surface) {
  printf("texels %g %g %g %g\n", tex2D<float>(flat, 1.5f, 2.5f), tex2D<float>(flat, 2.0f, 9.0f),
         tex1Dfetch<float>(linear, 5), tex2DLod<float>(levels, 0.75f, 0.75f, 1));
  surf2Dwrite(-1.0f, surface, 2 * sizeof(float), 1);
}

namespace {

constexpr int n = 4;
int* d_values;

void show(const char* topic) {
  int values[n];
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(values, d_values, sizeof values, cudaMemcpyDefault));
  std::printf("%s: %d %d %d %d\n", topic, values[0], values[1], values[2], values[3]);
}

void properties() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  const auto agrees = [](cudaDeviceAttr attribute, size_t field) {
    int value;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    return static_cast<size_t>(value) == field;
  };
  std::printf("properties: %d %d %d %zu %d %d %d %d %d\n", device.warpSize, device.maxGridSize[1],
              device.maxTexture3D[2], device.surfaceAlignment, agrees(cudaDevAttrComputeCapabilityMajor, device.major),
              agrees(cudaDevAttrMultiProcessorCount, device.multiProcessorCount),
              agrees(cudaDevAttrL2CacheSize, device.l2CacheSize),
              agrees(cudaDevAttrMaxSharedMemoryPerBlockOptin, device.sharedMemPerBlockOptin),
              agrees(cudaDevAttrMemoryPoolsSupported, device.memoryPoolsSupported));
  int blocks;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, affine, 200, 0));
  std::printf("occupancy: %d\n", blocks);
}

void symbols() {
  const int fifty = 50;
  CHECK(cudaMemcpyToSymbol(table, &fifty, sizeof fifty, sizeof(int)));
  tally += 1;
  add_table<<<1, 4>>>();
  int copied;
  CHECK(cudaMemcpyFromSymbol(&copied, tally, sizeof copied));
  std::printf("symbols: %d %d\n", tally, copied);
}

void boxes() {
  char cube[3][4][5];
  std::iota(&cube[0][0][0], &cube[0][0][0] + sizeof cube, 0);
  cudaPitchedPtr d_cube;
  CHECK(cudaMalloc3D(&d_cube, {5, 4, 3}));
  CHECK(cudaMemset3D(d_cube, 99, {5, 4, 3}));
  cudaMemcpy3DParms part = {nullptr,   {1, 1, 1}, {cube, 5, 5, 4}, nullptr,
                            {2, 0, 1}, d_cube,    {2, 3, 2},       cudaMemcpyDefault};
  CHECK(cudaMemcpy3D(&part));
  CHECK(cudaMemcpy2D(cube, 5, d_cube.ptr, d_cube.pitch, 5, 12, cudaMemcpyDeviceToHost));
  std::printf("boxes: %d %d %d %d\n", cube[0][0][2], cube[1][0][2], cube[2][2][3], cube[2][3][3]);
  CHECK(cudaFree(d_cube.ptr));
}

void textures() {
  float texels[16], *d_texels;
  std::iota(texels, texels + 16, 0.0f);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array, canvas, level;
  cudaMipmappedArray_t pyramid;
  CHECK(cudaMallocArray(&array, &format, 4, 4));
  CHECK(cudaMallocArray(&canvas, &format, 4, 4, cudaArraySurfaceLoadStore));
  CHECK(cudaMallocMipmappedArray(&pyramid, &format, {4, 4, 0}, 2));
  CHECK(cudaGetMipmappedArrayLevel(&level, pyramid, 1));
  CHECK(cudaMalloc(&d_texels, sizeof texels));
  CHECK(cudaMemcpy(d_texels, texels, sizeof texels, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy2DToArray(array, 0, 0, texels, 16, 16, 4, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy2DArrayToArray(canvas, 0, 0, array, 0, 0, 16, 4));
  CHECK(cudaMemcpy2DArrayToArray(level, 0, 0, array, 4, 2, 8, 2));

  cudaResourceDesc resource = {};
  cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  cudaTextureObject_t flat, linear, levels;
  cudaSurfaceObject_t surface;
  resource.res.array.array = array;
  CHECK(cudaCreateTextureObject(&flat, &resource, &sampling, nullptr));
  resource.res.array.array = canvas;
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  sampling = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {d_texels, format, sizeof texels};
  CHECK(cudaCreateTextureObject(&linear, &resource, &sampling, nullptr));
  sampling.normalizedCoords = 1;
  sampling.maxMipmapLevelClamp = 1;
  resource = {cudaResourceTypeMipmappedArray};
  resource.res.mipmap.mipmap = pyramid;
  CHECK(cudaCreateTextureObject(&levels, &resource, &sampling, nullptr));
  sample<<<1, 1>>>(flat, linear, levels, surface);
  CHECK(cudaMemcpy2DFromArray(texels, 16, canvas, 0, 1, 16, 1, cudaMemcpyDeviceToHost));
  std::printf("surface: %g %g %g\n", texels[1], texels[2], texels[3]);

  for (cudaTextureObject_t texture : {flat, linear, levels}) CHECK(cudaDestroyTextureObject(texture));
  CHECK(cudaDestroySurfaceObject(surface));
  CHECK(cudaFreeArray(array));
  CHECK(cudaFreeArray(canvas));
  CHECK(cudaFreeMipmappedArray(pyramid));
  CHECK(cudaFree(d_texels));
}

cudaGraph_t captured(cudaStream_t stream, cudaStream_t side, cudaEvent_t event, int shift) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(side, event));
  affine<<<1, 2, 0, stream>>>(d_values, 2, shift);
  affine<<<1, 2, 0, side>>>(d_values + 2, 3, shift);
  CHECK(cudaEventRecord(event, side));
  CHECK(cudaStreamWaitEvent(stream, event));
  CHECK(cudaLaunchHostFunc(stream, [](void*) { std::puts("host node"); }, nullptr));
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void capture(cudaStream_t stream, cudaStream_t side) {
  cudaEvent_t event;
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo update;
  size_t nodes, edges, roots;
  CHECK(cudaEventCreate(&event));
  const cudaGraph_t graph = captured(stream, side, event, 1);
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
#if CUDART_VERSION >= 13000
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
#else
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, &edges));
#endif
  std::printf("captured: %zu nodes, %zu roots, %zu edges\n", nodes, roots, edges);
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaGraphLaunch(executable, side));
  show("launched twice");
  CHECK(cudaGraphExecUpdate(executable, captured(stream, side, event, 100), &update));
  CHECK(cudaGraphLaunch(executable, stream));
  show("updated");
  CHECK(cudaGraphExecDestroy(executable));
}

void built_graph(cudaStream_t stream) {
  cudaGraph_t inner, outer;
  cudaGraphNode_t fill, child, kernel;
  cudaGraphExec_t executable;
  const cudaMemsetParams sevens = {d_values, 0, 7, sizeof(int), n, 1};
  int scale = 5, shift = 0;
  void* arguments[] = {&d_values, &scale, &shift};
  const cudaKernelNodeParams launch = {reinterpret_cast<void*>(affine), 1, 3, 0, arguments};
  CHECK(cudaGraphCreate(&inner, 0));
  CHECK(cudaGraphCreate(&outer, 0));
  CHECK(cudaGraphAddMemsetNode(&fill, inner, nullptr, 0, &sevens));
  CHECK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, inner));
  CHECK(cudaGraphAddKernelNode(&kernel, outer, &child, 1, &launch));
  CHECK(cudaGraphInstantiate(&executable, outer));
  scale = 6;
  CHECK(cudaGraphLaunch(executable, stream));
  show("built");
  CHECK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  CHECK(cudaGraphLaunch(executable, stream));
  show("set");
  CHECK(cudaGraphNodeSetEnabled(executable, kernel, 0));
  CHECK(cudaGraphLaunch(executable, stream));
  show("disabled");

  cudaUserObject_t object;
  static volatile bool destroyed = false;
  CHECK(cudaUserObjectCreate(&object, &scale, [](void*) { destroyed = true; }, 1, cudaUserObjectNoDestructorSync));
  CHECK(cudaGraphRetainUserObject(inner, object, 1, cudaGraphUserObjectMove));
  std::printf("user object destroyed: %d\n", destroyed);
  CHECK(cudaGraphDestroy(inner));
  while (!destroyed) std::this_thread::yield();
}

void pools(cudaStream_t stream) {
  const auto double_by_way_of_scratch = [&] {
    int* scratch;
    CHECK(cudaMallocAsync(&scratch, n * sizeof(int), stream));
    CHECK(cudaMemcpyAsync(scratch, d_values, n * sizeof(int), cudaMemcpyDefault, stream));
    affine<<<1, n, 0, stream>>>(scratch, 2, 0);
    CHECK(cudaMemcpyAsync(d_values, scratch, n * sizeof(int), cudaMemcpyDefault, stream));
    CHECK(cudaFreeAsync(scratch, stream));
  };
  double_by_way_of_scratch();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  double_by_way_of_scratch();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 3; i++) CHECK(cudaGraphLaunch(executable, stream));
  show("pools");
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
}

// The graph that frees is built while the allocation is not live.
void allocation_across_graphs(cudaStream_t stream) {
  cudaGraph_t allocating, freeing;
  cudaGraphExec_t allocate, release;
  cudaGraphNode_t node;
  int* scratch;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&scratch, n * sizeof(int), stream));
  CHECK(cudaMemsetAsync(scratch, 0, n * sizeof(int), stream));
  CHECK(cudaStreamEndCapture(stream, &allocating));
  CHECK(cudaGraphInstantiate(&allocate, allocating));
  CHECK(cudaGraphLaunch(allocate, stream));
  CHECK(cudaFreeAsync(scratch, stream));
  CHECK(cudaGraphCreate(&freeing, 0));
  CHECK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, scratch));
  CHECK(cudaGraphInstantiate(&release, freeing));
  CHECK(cudaGraphLaunch(allocate, stream));
  affine<<<1, n, 0, stream>>>(scratch, 1, 5);
  CHECK(cudaMemcpyAsync(d_values, scratch, n * sizeof(int), cudaMemcpyDefault, stream));
  CHECK(cudaGraphLaunch(release, stream));
  show("across graphs");
}

void threads() {
  std::vector<int> sums(8);
  std::vector<std::thread> workers;
  for (int& sum : sums) {
    workers.emplace_back([&sum] {
      for (int round = 0; round < 50; round++) {
        int value = round, *d_value;
        CHECK(cudaMalloc(&d_value, sizeof value));
        CHECK(cudaMemcpyAsync(d_value, &value, sizeof value, cudaMemcpyDefault, cudaStreamPerThread));
        affine<<<1, 1, 0, cudaStreamPerThread>>>(d_value, 2, 1);
        CHECK(cudaMemcpy(&value, d_value, sizeof value, cudaMemcpyDefault));
        CHECK(cudaFree(d_value));
        sum += value;
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  std::printf("threads: %d\n", std::accumulate(sums.begin(), sums.end(), 0));
}

void managed_hints() {
  int *values, mostly_read;
  CHECK(cudaMallocManaged(&values, 4096));
#if CUDART_VERSION >= 13000
  const cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
  CHECK(cudaMemPrefetchAsync(values, 4096, device, 0, 0));
#else
  const int device = 0;
  CHECK(cudaMemPrefetchAsync(values, 4096, device, 0));
#endif
  CHECK(cudaMemAdvise(values, 4096, cudaMemAdviseSetReadMostly, device));
  CHECK(cudaMemRangeGetAttribute(&mostly_read, sizeof(int), cudaMemRangeAttributeReadMostly, values, 4096));
  std::printf("advice: %d\n", mostly_read);
  CHECK(cudaFree(values));
}

}  // namespace

int main() {
  cudaStream_t stream, side;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CHECK(cudaMalloc(&d_values, n * sizeof(int)));
  CHECK(cudaMemset(d_values, 0, n * sizeof(int)));
  properties();
  symbols();
  boxes();
  textures();
  capture(stream, side);
  built_graph(stream);
  pools(stream);
  allocation_across_graphs(stream);
  threads();
  managed_hints();
  CHECK(cudaDeviceReset());
  int second;
  CHECK(cudaMemcpyFromSymbol(&second, table, sizeof second, sizeof(int)));
  std::printf("after a reset: %d\n", second);
}
