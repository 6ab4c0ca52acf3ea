// Squares a 16x16 matrix on tensor cores, from a shared tile whose rows are padded against bank conflicts.
#include <cuda_fp16.h>
#include <mma.h>
#include <cstdio>

using namespace nvcuda;
const int kStride = 16 + 2;

__global__ void square(const float* in, float* out) {
  __shared__ alignas(32) half tile[16][kStride];
  for (int k = threadIdx.x; k < 16 * 16; k += 32) tile[k / 16][k % 16] = __float2half(in[k]);
  __syncwarp();

  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 0.0f);
  wmma::load_matrix_sync(a, &tile[0][0], kStride);  // expect: misaligned-access
  wmma::load_matrix_sync(b, &tile[0][0], kStride);  // expect: misaligned-access
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

int main() {
  float matrix[16 * 16], *dIn, *dOut;
  for (int i = 0; i < 16 * 16; i++) matrix[i] = i % 5;
  cudaMalloc(&dIn, sizeof matrix);
  cudaMalloc(&dOut, sizeof matrix);
  cudaMemcpy(dIn, matrix, sizeof matrix, cudaMemcpyHostToDevice);

  square<<<1, 32>>>(dIn, dOut);

  cudaMemcpy(matrix, dOut, sizeof matrix, cudaMemcpyDeviceToHost);
  printf("%.0f %.0f\n", matrix[1], matrix[255]);
  cudaFree(dIn);
  cudaFree(dOut);
  return 0;
}
