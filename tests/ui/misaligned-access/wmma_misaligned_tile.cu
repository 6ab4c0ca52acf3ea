// Multiplies a 16x16 window of a wider matrix by a matrix of ones, on tensor cores.
#include <cuda_fp16.h>
#include <mma.h>
#include <cstdio>

using namespace nvcuda;
const int kWidth = 32;

__global__ void windowRowSums(const half* matrix, int firstColumn, float* out) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> ones;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(ones, __float2half(1.0f));
  wmma::fill_fragment(sums, 0.0f);
  wmma::load_matrix_sync(a, matrix + firstColumn, kWidth);  // expect: misaligned-access
  wmma::mma_sync(sums, a, ones, sums);
  wmma::store_matrix_sync(out, sums, 16, wmma::mem_row_major);
}

int main() {
  half matrix[16 * kWidth], *dMatrix;
  float out[16 * 16], *dOut;
  for (int i = 0; i < 16 * kWidth; i++) matrix[i] = __float2half(i % 7);
  cudaMalloc(&dMatrix, sizeof matrix);
  cudaMalloc(&dOut, sizeof out);
  cudaMemcpy(dMatrix, matrix, sizeof matrix, cudaMemcpyHostToDevice);

  windowRowSums<<<1, 32>>>(dMatrix, 2, dOut);

  cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost);
  printf("%.0f %.0f\n", out[0], out[15 * 16]);
  cudaFree(dMatrix);
  cudaFree(dOut);
  return 0;
}
