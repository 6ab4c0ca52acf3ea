// Turns each row of scores into probabilities. A row may look only at the columns up to its own.
#include <cmath>
#include <cstdio>

constexpr int n = 4;

__global__ void softmax(const float* scores, float* out) {
  int row = threadIdx.x;
  float weights[n], sum = 0;
  for (int i = 0; i < n; i++) {
    float score = i <= row ? scores[row * n + i] : -INFINITY;
    weights[i] = expf(score);
    sum += weights[i];
  }
  for (int i = 0; i < n; i++) out[row * n + i] = weights[i] / sum;
}

int main() {
  float values[n * n] = {1, 2, 3, 4, 5, 6, 7, 8, 90, 91, 89, 92, 1, 1, 1, 1}, *d_scores, *d_out;
  cudaMalloc(&d_scores, sizeof values);
  cudaMalloc(&d_out, sizeof values);
  cudaMemcpy(d_scores, values, sizeof values, cudaMemcpyHostToDevice);
  softmax<<<1, n>>>(d_scores, d_out);
  cudaMemcpy(values, d_out, sizeof values, cudaMemcpyDeviceToHost);
  printf("%.2f %.2f %.2f %.2f\n", values[8], values[9], values[10], values[11]);
  cudaFree(d_scores);
  cudaFree(d_out);
}
