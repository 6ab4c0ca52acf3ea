// Captures a graph that doubles a managed array, which is attached to the graph's stream.
#include <cstdio>

__global__ void twice(int* data) { data[threadIdx.x] *= 2; }

int main() {
  const int n = 64;
  int* data;
  cudaMallocManaged(&data, n * sizeof(int));
  for (int i = 0; i < n; i++) data[i] = i;
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaStreamAttachMemAsync(stream, data, 0, cudaMemAttachSingle);  // expect: api-error
  twice<<<1, n, 0, stream>>>(data);
  if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) return 1;

  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  for (int round = 0; round < 3; round++) cudaGraphLaunch(exec, stream);
  cudaStreamSynchronize(stream);
  printf("%d %d\n", data[1], data[n - 1]);

  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaFree(data);
  cudaStreamDestroy(stream);
  return 0;
}
