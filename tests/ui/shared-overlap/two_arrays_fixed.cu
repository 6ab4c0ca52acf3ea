// Second names that are meant: one for a later part of the memory, and one for a later phase.
#include <cstdio>

__global__ void score(float* scores) {
  extern __shared__ float weights[];
  extern __shared__ int words[];
  weights[threadIdx.x] = 0.5f;
  words[blockDim.x + threadIdx.x] = threadIdx.x;
  words[threadIdx.x] = 2 * weights[threadIdx.x] * words[blockDim.x + threadIdx.x];
  __syncthreads();
  scores[threadIdx.x] = words[3 - threadIdx.x];
}

int main() {
  float scores[4], *d_scores;
  cudaMalloc(&d_scores, sizeof scores);
  score<<<1, 4, 4 * (sizeof(float) + sizeof(int))>>>(d_scores);
  cudaMemcpy(scores, d_scores, sizeof scores, cudaMemcpyDeviceToHost);
  std::printf("%.1f\n", scores[0]);
  cudaFree(d_scores);
}
