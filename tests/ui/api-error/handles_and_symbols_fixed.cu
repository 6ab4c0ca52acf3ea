#include <cstdio>

__constant__ float scale;

int main() {
  const float two = 2;
  cudaMemcpyToSymbol(scale, &two, sizeof two);
  cudaStream_t stream;
  cudaEvent_t start, stop;
  cudaStreamCreate(&stream);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start, stream);
  cudaEventRecord(stop, stream);
  cudaSetDevice(0);
  std::puts(cudaGetErrorString(cudaGetLastError()));
}
