// Replaces each row of a matrix whose candidate has a lower cost.
#include <cstdio>
#include <vector>

__global__ void keep_better(float *cost, const float *candidate_cost, float *rows, const float *candidates, int width) {
  int row = blockIdx.y;
  int at = row * width + threadIdx.x;
  if (candidate_cost[row] < cost[row]) {
    rows[at] = candidates[at];
    cost[row] = candidate_cost[row];
    __syncthreads();
  }
}

int main() {
  const int height = 3, width = 1024;
  std::vector<float> rows(height * width, 1000), candidates(height * width, 500);
  const float cost[height] = {10, 20, 30}, candidate_cost[height] = {7, 70, 6};
  unsigned cost_bytes = height * sizeof(float), matrix_bytes = height * width * sizeof(float);

  float *d_cost, *d_candidate_cost, *d_rows, *d_candidates;
  cudaMalloc(&d_cost, sizeof(cost_bytes));
  cudaMalloc(&d_candidate_cost, sizeof(cost_bytes));
  cudaMalloc(&d_rows, matrix_bytes);
  cudaMalloc(&d_candidates, matrix_bytes);
  cudaMemcpy(d_cost, cost, sizeof(cost_bytes), cudaMemcpyHostToDevice);
  cudaMemcpy(d_candidate_cost, candidate_cost, sizeof(cost_bytes), cudaMemcpyHostToDevice);
  cudaMemcpy(d_rows, rows.data(), matrix_bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_candidates, candidates.data(), matrix_bytes, cudaMemcpyHostToDevice);

  keep_better<<<dim3(1, height), width>>>(d_cost, d_candidate_cost, d_rows, d_candidates, width);
  cudaMemcpy(rows.data(), d_rows, matrix_bytes, cudaMemcpyDeviceToHost);
  for (int r = 0; r < height; r++) printf("row %d: %g ... %g\n", r, rows[r * width], rows[r * width + width - 1]);

  cudaFree(d_cost);
  cudaFree(d_candidate_cost);
  cudaFree(d_rows);
  cudaFree(d_candidates);
  return 0;
}
