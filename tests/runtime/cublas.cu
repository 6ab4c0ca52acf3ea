// Calls each routine of the cuBLAS stand-in on small whole numbers. `cublas.out` is the output on a real GPU.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>

namespace {

constexpr int size = 40;
constexpr cublasOperation_t plain = CUBLAS_OP_N, turned = CUBLAS_OP_T;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER, upper = CUBLAS_FILL_MODE_UPPER;
cublasHandle_t handle;

template <class T>
struct Operands {
  T *a, *b, *c, two = 2, three = 3, zero = 0;

  Operands() {
    for (T** array : {&a, &b, &c}) cudaMallocManaged(array, size * sizeof(T));
    reset();
  }
  ~Operands() {
    for (T* array : {a, b, c}) cudaFree(array);
  }
  void reset() {
    for (int i = 0; i < size; i++) a[i] = i % 5 == 0 ? 2 : i % 7 - 3, b[i] = i * i % 5 - 1, c[i] = i % 4 - i % 3;
  }
  void show(const char* call, cublasStatus_t status) {
    cudaDeviceSynchronize();
    std::printf("%s -> %d:", call, status);
    for (int i = 0; i < 16; i++) std::printf(" %.5g", static_cast<double>(static_cast<float>(c[i])) + 0.0);
    std::printf("\n");
    reset();
  }
};
#define TRY(...) o.show(#__VA_ARGS__, __VA_ARGS__)

void single_precision() {
  Operands<float> o;
  auto& [a, b, c, two, three, zero] = o;
  TRY(cublasSaxpy(handle, 5, &two, a, 2, c, -3));
  TRY(cublasSaxpy(handle, -1, &two, a, 1, c, 1));
  TRY(cublasSscal(handle, 4, &three, c, 2));
  TRY(cublasScopy(handle, 5, a, -1, c, 2));
  TRY(cublasSswap(handle, 5, c, 1, b, 3));
  TRY(cublasSrot(handle, 4, c, 1, c + 8, 1, &two, &three));
  TRY(cublasSgemv(handle, plain, 3, 4, &two, a, 5, b, 1, &three, c, 2));
  TRY(cublasSgemv(handle, turned, 3, 4, &two, a, 5, b, -2, &zero, c, 1));
  TRY(cublasSger(handle, 3, 4, &two, a, 1, b, 2, c, 4));
  for (cublasFillMode_t fill : {lower, upper}) {
    TRY(cublasSsymv(handle, fill, 4, &two, a, 4, b, 1, &three, c, 1));
    TRY(cublasStrmv(handle, fill, turned, CUBLAS_DIAG_UNIT, 4, a, 4, c, 2));
    TRY(cublasStrsv(handle, fill, plain, CUBLAS_DIAG_NON_UNIT, 4, a, 4, c + 1, 1));
  }
  TRY(cublasSgemm(handle, plain, plain, 3, 4, 2, &two, a, 3, b, 2, &three, c, 4));
  TRY(cublasSgemm(handle, turned, turned, 3, 4, 2, &two, a, 3, b, 5, &zero, c, 3));
  TRY(cublasSgemm(handle, plain, plain, 3, 4, 0, &two, a, 3, b, 1, &three, c, 3));
  TRY(cublasSgemmStridedBatched(handle, plain, turned, 2, 2, 3, &two, a, 2, 6, b, 2, 0, &three, c, 2, 5, 3));
  TRY(cublasSgeam(handle, turned, plain, 3, 4, &two, a, 4, &three, b, 3, c, 3));
  float** pointers;
  cudaMallocManaged(&pointers, 6 * sizeof(float*));
  for (int i = 0; i < 2; i++) pointers[i] = a + 3 * i, pointers[2 + i] = b + i, pointers[4 + i] = c + 8 - 8 * i;
  TRY(cublasSgemmBatched(handle, plain, plain, 2, 2, 2, &two, pointers, 2, pointers + 2, 2, &zero, pointers + 4, 2, 2));
  cudaFree(pointers);

  const float on_host[6] = {9, 8, 7, 6, 5, 4};
  TRY(cublasSetVector(3, sizeof(float), on_host, 2, c, 3));
  TRY(cublasSetMatrix(2, 2, sizeof(float), on_host, 3, c, 4));
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  TRY(cublasSdot(handle, 9, a, 1, b, 2, c));
  TRY(cublasSaxpy(handle, 4, a, b, 1, c, 1));
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
}

void double_precision() {
  Operands<double> o;
  auto& [a, b, c, two, three, zero] = o;
  TRY(cublasDgemm(handle, turned, plain, 3, 4, 5, &two, a, 5, b, 6, &three, c, 4));
  double dot, length, sum;
  int largest, smallest;
  cublasDdot(handle, 9, a, 1, b, -1, &dot);
  cublasDnrm2(handle, 9, a, 2, &length);
  cublasDasum(handle, 9, a, 3, &sum);
  cublasIdamax(handle, 20, a, 1, &largest);
  cublasIdamin(handle, 20, a, 1, &smallest);
  std::printf("%g %.10g %g %d %d\n", dot, length, sum, largest, smallest);
}

void small_types() {
  Operands<__half> o;
  auto& [a, b, c, two, three, zero] = o;
  const float alpha = 0.5f, beta = -1;
  TRY(cublasHgemm(handle, plain, plain, 4, 4, 4, &two, a, 4, b, 4, &three, c, 4));
  TRY(cublasGemmEx(handle, turned, plain, 4, 4, 4, &alpha, a, CUDA_R_16F, 4, b, CUDA_R_16F, 4, &beta, c, CUDA_R_16F, 4,
                   CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  {
    Operands<__nv_bfloat16> factors;
    Operands<float> o;
    TRY(cublasGemmStridedBatchedEx(handle, plain, plain, 2, 2, 4, &alpha, factors.a, CUDA_R_16BF, 2, 8, factors.b,
                                   CUDA_R_16BF, 4, 8, &beta, o.c, CUDA_R_32F, 2, 4, 3, CUBLAS_COMPUTE_32F,
                                   CUBLAS_GEMM_DEFAULT));
  }
}

}  // namespace

int main() {
  cublasLtHandle_t light;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cublasCreate(&handle);
  cublasLtCreate(&light);
  cublasSetStream(handle, stream);
  single_precision();
  double_precision();
  small_types();
  cublasLtDestroy(light);
  std::puts(cublasGetStatusName(cublasDestroy(handle)));
}
