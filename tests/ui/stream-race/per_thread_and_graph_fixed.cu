// flags: --default-stream per-thread
#include <cstdio>

__global__ void bump(int* value) { ++*value; }

int main() {
  int value, *d_value;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&d_value, sizeof(int));
  cudaMemset(d_value, 0, sizeof(int));
  cudaStreamSynchronize(0);
  bump<<<1, 1, 0, stream>>>(d_value);
  cudaDeviceSynchronize();

  cudaGraph_t graph;
  cudaGraphNode_t first, second;
  cudaGraphExec_t executable;
  void* arguments[] = {&d_value};
  const cudaKernelNodeParams kernel = {reinterpret_cast<void*>(bump), 1, 1, 0, arguments};
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel);
  cudaGraphAddKernelNode(&second, graph, &first, 1, &kernel);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, 0);
  cudaMemcpy(&value, d_value, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d\n", value);
  cudaFree(d_value);
}
