// The calls whose arguments differ between CUDA 12 and 13. The output is the same with either.
#include <cstdio>

#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
const cudaMemLocation first_device = {cudaMemLocationTypeDevice, 0};
#define NO_FLAGS 0,
#else
#define NO_EDGE_DATA
const int first_device = 0;
#define NO_FLAGS
#endif

__global__ void add(int* value, int more) { *value += more; }

int main() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  printf("%d %d %d %d\n", version == CUDART_VERSION, properties.major, properties.multiProcessorCount,
         properties.maxThreadsPerMultiProcessor);

  int* value;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocManaged(&value, sizeof(int));
  *value = 1;
  cudaMemAdvise(value, sizeof(int), cudaMemAdviseSetPreferredLocation, first_device);
  cudaMemPrefetchAsync(value, sizeof(int), first_device, NO_FLAGS stream);

  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* last;
  size_t ends = 0, edges = 0;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(value, 2);
  add<<<1, 1, 0, stream>>>(value, 4);
  cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, NO_EDGE_DATA & ends);
  cudaGraphNode_t second = *last, empty;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphAddEmptyNode(&empty, graph, nullptr, 0);
  cudaGraphAddDependencies(graph, &second, &empty, NO_EDGE_DATA 1);
  cudaGraphGetEdges(graph, nullptr, nullptr, NO_EDGE_DATA & edges);

  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  printf("%zu %zu %d %s\n", ends, edges, *value, cudaGetErrorName(cudaGetLastError()));
  cudaFree(value);
}
