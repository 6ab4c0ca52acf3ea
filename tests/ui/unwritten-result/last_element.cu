#include <cstdio>

__global__ void square(int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i * i;
}

int main() {
  const int n = 100;
  int *d_out, last;
  cudaMalloc(&d_out, n * sizeof(int));
  square<<<n / 32, 32>>>(d_out, n);
  cudaMemcpy(&last, d_out + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%d\n", last);  // expect: unwritten-result
  cudaFree(d_out);
}
