#include <cublas_v2.h>

__global__ void set(float* x) { x[threadIdx.x] = 3 + threadIdx.x; }

float norm() {
  float *x, result = 0;
  cudaMalloc(&x, 2 * sizeof(float));
  set<<<1, 2>>>(x);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSnrm2(handle, 2, x, 1, &result);
  cublasDestroy(handle);
  cudaFree(x);
  return result;
}
