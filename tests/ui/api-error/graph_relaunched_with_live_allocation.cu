// Launches a graph three times. The graph allocates its own output, which the host reads after each launch.
#include <cstdio>

__device__ int frame = 0;

__global__ void nextFrame() { frame++; }
__global__ void render(int* pixels) { pixels[threadIdx.x] = 100 * frame + threadIdx.x; }

int main() {
  const int n = 32;
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  int pixels[n], *dPixels;
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&dPixels, sizeof pixels, stream);
  nextFrame<<<1, 1, 0, stream>>>();
  render<<<1, n, 0, stream>>>(dPixels);
  cudaStreamEndCapture(stream, &graph);

  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  for (int round = 0; round < 3; round++) {
    cudaGraphLaunch(exec, stream);  // expect: api-error
    cudaMemcpyAsync(pixels, dPixels, sizeof pixels, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    printf("%d\n", pixels[n - 1]);
  }

  cudaFreeAsync(dPixels, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  return 0;
}
