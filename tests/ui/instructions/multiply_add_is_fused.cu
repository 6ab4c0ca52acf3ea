// Prints a * b + c where the product nearly cancels. nvcc fuses the two operations unless it is given -G or
// -fmad=false.
#include <cstdio>

__global__ void multiplyAdd(const float* a, const float* b, const float* c, float* out) {
  int i = threadIdx.x;
  out[i] = a[i] * b[i] + c[i];
}

int main() {
  const int n = 3;
  float in[3][n] = {{0.1f, 1.0f / 3, 1.1f}, {10.0f, 3.0f, 1.1f}, {-1.0f, -1.0f, -1.21f}};
  float out[n], *dIn, *dOut;
  cudaMalloc(&dIn, sizeof in);
  cudaMalloc(&dOut, sizeof out);
  cudaMemcpy(dIn, in, sizeof in, cudaMemcpyHostToDevice);

  multiplyAdd<<<1, n>>>(dIn, dIn + n, dIn + 2 * n, dOut);

  cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", out[0], out[1], out[2]);
  cudaFree(dIn);
  cudaFree(dOut);
  return 0;
}
