// Runs a captured job, which has a temporary buffer of its own, once in each of two streams.
#include <cstdio>

__global__ void squares(int* table) { table[threadIdx.x] = threadIdx.x * threadIdx.x; }
__global__ void addUp(const int* table, int* total) { atomicAdd(total, table[threadIdx.x]); }

int main() {
  int total = 0, *dTotal, *table;
  cudaMalloc(&dTotal, sizeof(int));
  cudaMemset(dTotal, 0, sizeof(int));
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);

  cudaGraph_t graph;
  cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&table, 32 * sizeof(int), streams[0]);
  squares<<<1, 32, 0, streams[0]>>>(table);
  addUp<<<1, 32, 0, streams[0]>>>(table, dTotal);
  cudaFreeAsync(table, streams[0]);
  cudaStreamEndCapture(streams[0], &graph);

  cudaGraphExec_t execs[2];
  for (cudaGraphExec_t& exec : execs) cudaGraphInstantiate(&exec, graph, 0);  // expect: api-error
  for (int k = 0; k < 2; k++) {
    cudaGraphLaunch(execs[k], streams[k]);
    cudaStreamSynchronize(streams[k]);
  }

  cudaMemcpy(&total, dTotal, sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d\n", total);
  for (cudaGraphExec_t exec : execs) cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFree(dTotal);
  return 0;
}
