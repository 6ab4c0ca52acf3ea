// Runs a small job and then a large one, each with a work area from the device heap.
#include <cstdio>

__global__ void job(size_t count, int* result) {
  int* area = (int*)malloc(count * sizeof(int));
  area[0] = 7;                          // expect: invalid-pointer
  area[count - 1] = count % 1000;       // expect: invalid-pointer
  *result = area[0] + area[count - 1];  // expect: invalid-pointer
  free(area);
}

static int run(size_t count, int* dResult) {
  int result = 0;
  job<<<1, 1>>>(count, dResult);
  cudaMemcpy(&result, dResult, sizeof(int), cudaMemcpyDeviceToHost);
  return result;
}

int main() {
  int* dResult;
  cudaMalloc(&dResult, sizeof(int));
  printf("small: %d\n", run(256, dResult));

  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 128 << 20);  // expect: api-error
  printf("large: %d\n", run(4 << 20, dResult));
  cudaFree(dResult);
  return 0;
}
