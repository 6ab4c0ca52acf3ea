// Captures two steps in a graph, through a helper that launches one step.
#include <cstdio>

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }

static void step(int* data, int amount, cudaStream_t stream) {
  add<<<1, 32, 0, stream>>>(data, amount);
  cudaStreamQuery(0);  // expect: api-error
}

int main() {
  int data[32], *dData;
  cudaMalloc(&dData, sizeof data);
  cudaMemset(dData, 0, sizeof data);
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  step(dData, 3, stream);
  step(dData, 4, stream);
  if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) return 1;

  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphLaunch(exec, stream);
  cudaGraphLaunch(exec, stream);
  cudaMemcpy(data, dData, sizeof data, cudaMemcpyDeviceToHost);
  printf("%d\n", data[31]);

  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaFree(dData);
  cudaStreamDestroy(stream);
  return 0;
}
