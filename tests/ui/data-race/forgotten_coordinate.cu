#include <cstdio>

__global__ void number(int *out) { out[threadIdx.x] = threadIdx.x; }  // expect: same-value-race

__global__ void brighten(int *image) { image[threadIdx.x] += 1; }  // expect: data-race

__global__ void count_under_lock(int *lock, int *count) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *count += 1;  // expect: data-race
  atomicExch(lock, 0);
}

int main() {
  int *numbers, *image;
  cudaMallocManaged(&numbers, 256 * sizeof(int));
  cudaMalloc(&image, 256 * sizeof(int));
  cudaMemset(image, 0, 256 * sizeof(int));
  number<<<4, 64>>>(numbers);
  brighten<<<1, dim3(32, 8)>>>(image);
  count_under_lock<<<4, 1>>>(image + 100, image + 101);
  cudaDeviceSynchronize();
  printf("%d\n", numbers[255] == 255);  // expect: unwritten-result
  cudaFree(numbers);
  cudaFree(image);
}
