// Sends a 2D array to the device, renumbers it there and brings it back.
#include <cstdio>

const int ROWS = 4, COLS = 6;

__global__ void renumber(int **rows, int first) {
  rows[blockIdx.x][threadIdx.x] += first;
}

int main() {
  int grid[ROWS][COLS];
  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < COLS; c++) grid[r][c] = 73519 + r * COLS + c;

  int *device_rows[ROWS];
  for (int r = 0; r < ROWS; r++) {
    cudaMemcpy(device_rows[r], grid[r], COLS * sizeof(int), cudaMemcpyHostToDevice);
  }
  int **table;
  cudaMalloc(&table, sizeof(device_rows));
  cudaMemcpy(table, device_rows, sizeof(device_rows), cudaMemcpyHostToDevice);
  renumber<<<ROWS, COLS>>>(table, 1129);

  for (int r = 0; r < ROWS; r++) {
    cudaMemcpy(grid[r], device_rows[r], COLS * sizeof(int), cudaMemcpyDeviceToHost);
    cudaFree(device_rows[r]);
    for (int c = 0; c < COLS; c++) printf("%d%c", grid[r][c], c + 1 < COLS ? ' ' : '\n');
  }
  cudaFree(table);
  return 0;
}
