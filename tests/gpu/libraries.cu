// Thrust, CUB and cuBLAS beside a kernel of the program's own, on one stream.
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cstdio>

__global__ void descend(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = (count - 1 - i) % 4;
}

int main() {
  constexpr int side = 200, count = side * side;
  thrust::device_vector<float> factor(count), product(count);
  cudaStream_t stream;
  cublasHandle_t blas;
  cudaStreamCreate(&stream);
  cublasCreate(&blas);
  cublasSetStream(blas, stream);
  const auto in_stream = thrust::cuda::par_nosync.on(stream);
  const float one = 1, zero = 0;
  float *a = factor.data().get(), *c = product.data().get();

  descend<<<count / 256 + 1, 256, 0, stream>>>(a, count);
  thrust::sort(in_stream, a, a + count);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, a, side, a, side, &zero, c, side);
  thrust::inclusive_scan(in_stream, c + count - side, c + count, c + count - side);
  cudaStreamSynchronize(stream);
  std::printf("%.0f\n", static_cast<float>(product.back()));
  cublasDestroy(blas);
  cudaStreamDestroy(stream);
}
