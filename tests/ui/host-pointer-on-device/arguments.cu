#include <cstdio>
#include <cstdlib>

struct Matrix {
  int rows;
  float* cells;
};

__device__ int total;

__global__ void fill(int* values) { values[threadIdx.x] = 1; }  // expect: host-pointer-on-device
__global__ void clear(Matrix matrix) { matrix.cells[threadIdx.x] = 0; }  // expect: host-pointer-on-device
__global__ void count(int* counter) { atomicAdd(counter, 1); }  // expect: host-pointer-on-device

int main() {
  int values[32];
  Matrix matrix{8, (float*)malloc(8 * sizeof(float))};
  int* counter = &total;
  fill<<<1, 32>>>(values);
  clear<<<1, 8>>>(matrix);
  count<<<1, 32>>>(counter);
  int counted;
  cudaMemcpyFromSymbol(&counted, total, sizeof counted);
  std::printf("%d\n", counted);
  free(matrix.cells);
}
