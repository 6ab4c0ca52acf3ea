// flags: -lcublas
// Transposes a square matrix with cublasSgeam.
#include <cublas_v2.h>
#include <cstdio>

int main() {
  const int n = 8;
  float matrix[n * n], *dA;
  for (int i = 0; i < n * n; i++) matrix[i] = i;
  cudaMalloc(&dA, sizeof matrix);
  cudaMemcpy(dA, matrix, sizeof matrix, cudaMemcpyHostToDevice);
  cublasHandle_t blas;
  cublasCreate(&blas);

  const float one = 1, zero = 0;
  cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, dA, n, &zero, dA, n, dA, n);  // expect: api-error
  cudaMemcpy(matrix, dA, sizeof matrix, cudaMemcpyDeviceToHost);

  printf("%.0f %.0f\n", matrix[1], matrix[n]);
  cublasDestroy(blas);
  cudaFree(dA);
  return 0;
}
