// A graph copies from the host when it is launched, not when it is captured.
#include <cstdio>

cudaGraphExec_t record(int* d_weights, int* weights_seen, cudaStream_t stream) {
  int weights[4] = {1, 2, 3, 4};
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(d_weights, weights, sizeof weights, cudaMemcpyHostToDevice, stream);  // expect: host-memory-error
  cudaMemcpyAsync(weights_seen, d_weights, sizeof weights, cudaMemcpyDeviceToHost, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  return runnable;
}

int main() {
  int weights_seen[4], *d_weights;
  cudaStream_t stream;
  cudaMalloc(&d_weights, sizeof weights_seen);
  cudaStreamCreate(&stream);
  const cudaGraphExec_t runnable = record(d_weights, weights_seen, stream);
  std::printf("%d\n", weights_seen[3]);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  cudaFree(d_weights);
}
