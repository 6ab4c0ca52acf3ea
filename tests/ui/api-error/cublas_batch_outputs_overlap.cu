// flags: -lcublas
// Adds up the squares of four small matrices.
#include <cublas_v2.h>
#include <cstdio>

int main() {
  const int n = 4, size = n * n, batch = 4;
  float a[batch * size], sum[size], *dA, *dSum;
  for (int i = 0; i < batch * size; i++) a[i] = i % 5;
  cudaMalloc(&dA, sizeof a);
  cudaMalloc(&dSum, sizeof sum);
  cudaMemcpy(dA, a, sizeof a, cudaMemcpyHostToDevice);
  cudaMemset(dSum, 0, sizeof sum);
  cublasHandle_t blas;
  cublasCreate(&blas);

  const float one = 1;
  cublasSgemmStridedBatched(  // expect: api-error
      blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, dA, n, size, dA, n, size, &one, dSum, n, 0, batch);

  cudaMemcpy(sum, dSum, sizeof sum, cudaMemcpyDeviceToHost);
  printf("%.0f %.0f\n", sum[0], sum[size - 1]);
  cublasDestroy(blas);
  cudaFree(dA);
  cudaFree(dSum);
  return 0;
}
