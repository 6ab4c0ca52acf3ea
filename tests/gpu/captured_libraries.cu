// Four of NVIDIA's libraries fill buffers that a kernel then reads, inside one captured graph.
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusparse.h>

#include <cstdio>

__global__ void fill(float* values, int* rows) { values[threadIdx.x] += 1, rows[threadIdx.x] = threadIdx.x; }

__global__ void show(const float* copy, const float2* spectrum, const float* chance, const int* starts) {
  printf("%.0f %.0f %d %d\n", copy[3], spectrum[0].x, chance[5] > 0, starts[8]);
}

int main() {
  float *values, *copy, *chance;
  float2* spectrum;
  int *rows, *starts;
  cudaMalloc(&values, 32), cudaMalloc(&copy, 32), cudaMalloc(&chance, 32), cudaMalloc(&spectrum, 64);
  cudaMalloc(&rows, 32), cudaMalloc(&starts, 36), cudaMemset(values, 0, 32);
  cudaStream_t stream;
  cublasHandle_t blas;
  cufftHandle transform;
  curandGenerator_t generator;
  cusparseHandle_t sparse;
  cudaStreamCreate(&stream);
  cublasCreate(&blas), cublasSetStream(blas, stream);
  cufftPlan1d(&transform, 8, CUFFT_R2C, 1), cufftSetStream(transform, stream);
  cusparseCreate(&sparse), cusparseSetStream(sparse, stream);
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10), curandSetStream(generator, stream);
  curandGenerateUniform(generator, chance, 8);

  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<1, 8, 0, stream>>>(values, rows);
  cublasScopy(blas, 8, values, 1, copy, 1);
  cufftExecR2C(transform, values, spectrum);
  cusparseXcoo2csr(sparse, rows, 8, 8, starts, CUSPARSE_INDEX_BASE_ZERO);
  show<<<1, 1, 0, stream>>>(copy, spectrum, chance, starts);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  for (int turn = 0; turn < 2; ++turn) cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(runnable), cudaGraphDestroy(graph);
  cudaFree(values), cudaFree(copy), cudaFree(chance), cudaFree(spectrum), cudaFree(rows), cudaFree(starts);
}
