// The sum is computed from unwritten bytes, but only because of the race.
#include <cstdio>

__global__ void produce(int* values) { values[threadIdx.x] = threadIdx.x; }  // expect: stream-race
__global__ void consume(const int* values, int* sum) { *sum = values[0] + values[31]; }

int main() {
  int sum, *values, *d_sum;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMalloc(&d_sum, sizeof(int));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  consume<<<1, 1, 0, second>>>(values, d_sum);
  produce<<<1, 32, 0, first>>>(values);
  cudaMemcpy(&sum, d_sum, sizeof sum, cudaMemcpyDeviceToHost);
  std::printf("%d\n", sum);
  cudaDeviceReset();
}
