#include <cstdio>

__global__ void produce(int* values) { values[threadIdx.x] = threadIdx.x; }
__global__ void consume(const int* values, int* last) { *last = values[31]; }

int main() {
  int last, *values, *d_last;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMalloc(&d_last, sizeof(int));
  cudaStream_t first, second;
  cudaEvent_t produced;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreate(&produced);
  produce<<<1, 32, 0, first>>>(values);
  cudaEventRecord(produced, first);
  cudaStreamWaitEvent(second, produced);
  consume<<<1, 1, 0, second>>>(values, d_last);
  cudaMemcpy(&last, d_last, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%d\n", last);
  cudaFree(values);
  cudaFree(d_last);
}
