#include <cstdio>

__global__ void fill(int* out) { out[threadIdx.x] = 1; }

int main() {
  const int n = 100;
  int out[n], *d_out;
  cudaMalloc(&d_out, 2048 * sizeof(int));
  fill<<<n / 256, 256>>>(d_out);  // expect: invalid-launch
  fill<<<1, 2048>>>(d_out);  // expect: invalid-launch
  fill<<<1, 256, 65536>>>(d_out);  // expect: invalid-launch
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  std::printf("%d\n", out[0]);
  cudaFree(d_out);
}
