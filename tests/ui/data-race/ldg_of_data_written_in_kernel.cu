// Spreads the largest value round a ring, one neighbour a step, within one block.
#include <cstdio>

const int kCells = 64;

__global__ void spread(int* cells, int steps) {
  int t = threadIdx.x;
  for (int step = 0; step < steps; step++) {
    int left = __ldg(&cells[(t + kCells - 1) % kCells]);  // expect: data-race
    __syncthreads();
    cells[t] = max(cells[t], left);
    __syncthreads();
  }
}

int main() {
  int cells[kCells] = {0}, *dCells;
  cells[5] = 9;
  cudaMalloc(&dCells, sizeof cells);
  cudaMemcpy(dCells, cells, sizeof cells, cudaMemcpyHostToDevice);

  spread<<<1, kCells>>>(dCells, 10);

  cudaMemcpy(cells, dCells, sizeof cells, cudaMemcpyDeviceToHost);
  int reached = 0;
  for (int v : cells) reached += v == 9;
  printf("%d cells reached\n", reached);
  cudaFree(dCells);
  return 0;
}
