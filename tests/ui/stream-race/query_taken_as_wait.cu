// Computes triangular numbers in a stream, and reads them from pinned memory.
#include <cstdio>

__global__ void triangular(int* out) {
  int k = threadIdx.x;
  out[k] = k * (k + 1) / 2;
}

int main() {
  const int n = 128;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *dOut, *out;
  cudaMalloc(&dOut, n * sizeof(int));
  cudaMallocHost(&out, n * sizeof(int));

  triangular<<<1, n, 0, stream>>>(dOut);
  cudaMemcpyAsync(out, dOut, n * sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaStreamQuery(stream);
  printf("%d %d\n", out[4], out[n - 1]);  // expect: stream-race

  cudaFreeHost(out);
  cudaFree(dOut);
  cudaStreamDestroy(stream);
  return 0;
}
