// flags: -lcublas
#include <cublas_v2.h>

int main() {
  const int m = 4, n = 2, k = 3;
  const float one = 1, zero = 0;
  float *a, *b, *c, on_host[m * n];
  cudaMalloc(&a, m * k * sizeof(float));
  cudaMalloc(&b, k * n * sizeof(float));
  cudaMalloc(&c, m * n * sizeof(float));
  cudaMemset(a, 0, m * k * sizeof(float));
  cudaMemset(b, 0, k * n * sizeof(float));
  cublasHandle_t handle;
  cublasCreate(&handle);
  const cublasOperation_t plain = CUBLAS_OP_N;
  cublasSgemm(handle, plain, plain, m, n, k, &one, a, m, b, k, &one, c, m);
  cudaMemcpy(on_host, c, sizeof on_host, cudaMemcpyDeviceToHost);  // expect: uninitialized-value
  cublasSgemm(handle, plain, plain, m, n, k, &one, a, k, b, k, &zero, c, m);  // expect: copy-out-of-bounds
  cublasSgemm(handle, plain, plain, m, n, k, &one, a, m, b, m, &zero, c, m);  // expect: copy-out-of-bounds
  cublasSscal(handle, m * n, &one, on_host, 1);  // expect: host-pointer-on-device
  cublasDestroy(handle);
  cudaDeviceReset();
}
