#include <cstdio>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int* d_out;
  cudaMalloc(&d_out, sizeof(int));
  answer<<<1, 1>>>(d_out);
  cudaDeviceSynchronize();
  std::printf("%d\n", *d_out);  // expect: device-pointer-on-host
  cudaFree(d_out);
}
