// Differences of neighbouring samples; threads past the end write the padding of the output.
#include <cstdio>

const int kThreads = 64;

__global__ void differences(const int* in, int n, int* out) {
  __shared__ int tile[kThreads];
  int t = threadIdx.x, i = blockIdx.x * kThreads + t;
  int difference = 0;
  if (i < n) {
    tile[t] = in[i];
    __syncthreads();  // expect: barrier-divergence
    if (t > 0) difference = tile[t] - tile[t - 1];
  }
  out[i] = difference;
}

int main() {
  const int n = 100, padded = 2 * kThreads;
  int in[n], out[padded], *dIn, *dOut;
  for (int i = 0; i < n; i++) in[i] = i * i;
  cudaMalloc(&dIn, sizeof in);
  cudaMalloc(&dOut, sizeof out);
  cudaMemcpy(dIn, in, sizeof in, cudaMemcpyHostToDevice);

  differences<<<padded / kThreads, kThreads>>>(dIn, n, dOut);

  cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost);
  printf("%d %d %d\n", out[1], out[n - 1], out[padded - 1]);
  cudaFree(dIn);
  cudaFree(dOut);
  return 0;
}
