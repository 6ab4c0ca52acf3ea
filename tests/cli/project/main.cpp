#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

void fill(int* cells, int count);

int main(int, char** words) {
  int cells[8], *d_cells;
  cudaMalloc(&d_cells, sizeof(cells));
  fill(d_cells, atoi(words[1]));
  cudaMemcpy(cells, d_cells, sizeof(cells), cudaMemcpyDeviceToHost);
  cudaFree(d_cells);
  printf("%d\n", cells[7]);
}
