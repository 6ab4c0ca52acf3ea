// Runs a cooperative kernel from a graph twice, and gives the node another argument in between.
#include <cooperative_groups.h>
#include <cstdio>

const int kBlocks = 4, kThreads = 32, kCount = kBlocks * kThreads;

__global__ void rotate(int* data, int by) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  int i = grid.thread_rank();
  int value = data[(i + by) % kCount];
  grid.sync();
  data[i] = value;
}

int main() {
  int data[kCount], *dData, by = 5;
  for (int i = 0; i < kCount; i++) data[i] = i;
  cudaMalloc(&dData, sizeof data);
  cudaMemcpy(dData, data, sizeof data, cudaMemcpyHostToDevice);

  void* arguments[] = {&dData, &by};
  cudaKernelNodeParams params = {};
  params.func = (void*)rotate;
  params.gridDim = dim3(kBlocks);
  params.blockDim = dim3(kThreads);
  params.kernelParams = arguments;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params);
  cudaLaunchAttributeValue cooperative = {};
  cooperative.cooperative = 1;
  cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeCooperative, &cooperative);

  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphLaunch(exec, 0);
  by = 40;
  cudaGraphExecKernelNodeSetParams(exec, node, &params);
  cudaGraphLaunch(exec, 0);

  cudaError_t status = cudaMemcpy(data, dData, sizeof data, cudaMemcpyDeviceToHost);
  printf("%d %d\n", data[0], data[kCount - 1]);
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaFree(dData);
  return status != cudaSuccess;
}
