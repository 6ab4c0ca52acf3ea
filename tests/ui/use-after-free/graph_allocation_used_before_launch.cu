// A graph allocates a buffer and fills its second half; the host clears the first half.
#include <cstdio>

__global__ void number(int* half) { half[threadIdx.x] = threadIdx.x + 1; }

int main() {
  const int n = 64;
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  int* buffer;
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&buffer, n * sizeof(int), stream);
  number<<<1, n / 2, 0, stream>>>(buffer + n / 2);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);

  cudaMemsetAsync(buffer, 0, n / 2 * sizeof(int), stream);  // expect: use-after-free
  cudaGraphLaunch(exec, stream);

  int out[n];
  cudaMemcpyAsync(out, buffer, sizeof out, cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(buffer, stream);
  cudaStreamSynchronize(stream);
  printf("%d %d\n", out[n / 2], out[n - 1]);

  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  return 0;
}
