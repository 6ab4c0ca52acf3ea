#include <cstdio>

__global__ void score(float* scores) {
  extern __shared__ float weights[];
  extern __shared__ int labels[];
  weights[threadIdx.x] = 0.5f;
  labels[threadIdx.x] = threadIdx.x;  // expect: shared-overlap
  __syncthreads();
  scores[threadIdx.x] = weights[3 - threadIdx.x] * labels[3 - threadIdx.x];
}

int main() {
  float scores[4], *d_scores;
  cudaMalloc(&d_scores, sizeof scores);
  score<<<1, 4, 4 * (sizeof(float) + sizeof(int))>>>(d_scores);
  cudaMemcpy(scores, d_scores, sizeof scores, cudaMemcpyDeviceToHost);
  std::printf("%.1f\n", scores[0]);
  cudaFree(d_scores);
}
