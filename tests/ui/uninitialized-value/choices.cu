// An unset value chooses between others, and the outcome is kept.
#include <cstdio>

__global__ void largest(const int* values, int count, int* result) {
  int best;
  for (int i = 0; i < count; ++i) {
    if (values[i] > best) best = values[i];  // expect: uninitialized-value
  }
  *result = best;
}

__global__ void classify(const float* scores, int* counts) {
  const int bin = scores[threadIdx.x] < 0.5f ? 0 : 1;  // expect: uninitialized-value
  atomicAdd(&counts[bin], 1);
}

__global__ void wave(const double* angles, double* heights) {
  heights[threadIdx.x] = cos(angles[threadIdx.x]);  // expect: uninitialized-value
}

int main() {
  int values[4] = {3, 9, 4, 1}, result, *d_values, *d_result;
  float* d_scores;
  double heights[4], *d_angles, *d_heights;
  cudaMalloc(&d_values, sizeof values);
  cudaMalloc(&d_result, sizeof result);
  cudaMalloc(&d_scores, 4 * sizeof(float));
  cudaMalloc(&d_angles, sizeof heights);
  cudaMalloc(&d_heights, sizeof heights);
  cudaMemcpy(d_values, values, sizeof values, cudaMemcpyHostToDevice);

  largest<<<1, 1>>>(d_values, 4, d_result);
  cudaMemcpy(&result, d_result, sizeof result, cudaMemcpyDeviceToHost);
  classify<<<1, 4>>>(d_scores, d_values);
  wave<<<1, 4>>>(d_angles, d_heights);
  cudaMemcpy(heights, d_heights, sizeof heights, cudaMemcpyDeviceToHost);
  cudaDeviceReset();
}
