// also optimized
#include <cstdio>

__device__ __noinline__ int sum_of_squares(int count) {
  int* squares = static_cast<int*>(alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i) squares[i] = i * i;
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += squares[i];
  return sum;
}

__global__ void sums(int count, int* out) {
  int sum = 0;
  for (int turn = 0; turn < 50; ++turn) sum += sum_of_squares(count + threadIdx.x % 3);
  out[threadIdx.x] = sum;
}

int main() {
  int out[4], *d_out;
  cudaMalloc(&d_out, sizeof out);
  sums<<<1, 4>>>(10, d_out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d\n", out[0], out[1], out[2]);
  cudaFree(d_out);
}
