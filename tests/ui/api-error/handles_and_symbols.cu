#include <cstdio>

__constant__ float scale;

int main() {
  const float two = 2;
  cudaMemcpyToSymbol(&scale, &two, sizeof two);  // expect: api-error
  cudaStream_t stream;
  cudaEvent_t start, stop;
  cudaStreamCreate(&stream);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start, stream);
  cudaStreamDestroy(stream);
  cudaEventRecord(stop, stream);  // expect: api-error
  cudaSetDevice(1);  // expect: api-error
  std::puts(cudaGetErrorString(cudaGetLastError()));
}
