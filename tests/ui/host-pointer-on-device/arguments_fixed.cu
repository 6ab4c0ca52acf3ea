#include <cstdio>
#include <cstdlib>

struct Matrix {
  int rows;
  float* cells;
};

__device__ int total;

__global__ void fill(int* values) { values[threadIdx.x] = 1; }
__global__ void clear(Matrix matrix) { matrix.cells[threadIdx.x] = 0; }
__global__ void count(int* counter) { atomicAdd(counter, 1); }

int main() {
  int *values, *counter;
  Matrix matrix{8};
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMalloc(&matrix.cells, 8 * sizeof(float));
  cudaGetSymbolAddress((void**)&counter, total);
  fill<<<1, 32>>>(values);
  clear<<<1, 8>>>(matrix);
  count<<<1, 32>>>(counter);
  int counted;
  cudaMemcpyFromSymbol(&counted, total, sizeof counted);
  std::printf("%d\n", counted);
  cudaFree(values);
  cudaFree(matrix.cells);
}
