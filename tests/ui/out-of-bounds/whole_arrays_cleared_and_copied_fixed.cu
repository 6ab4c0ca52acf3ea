// The compiler clears and copies an array of several dimensions in one flat loop, which overruns no row.
#include <cstdio>

struct Tile {
  float cells[8][8];
};

__global__ void trace(float* out, int row) {
  float sums[8][8] = {};
  char marks[16][16] = {};
  int weights[6][8] = {{1, 2, 3}, {4, 5, 6}, {7}, {8}, {9}, {10}};
  Tile first = {};
  first.cells[row][7] = 2;
  Tile second = first;
  out[0] = sums[row][7] + marks[row][15] + weights[row][2] + second.cells[row][7];
}

int main() {
  float* out;
  cudaMallocManaged(&out, sizeof(float));
  trace<<<1, 1>>>(out, 1);
  cudaDeviceSynchronize();
  printf("%g\n", *out);
  cudaFree(out);
}
