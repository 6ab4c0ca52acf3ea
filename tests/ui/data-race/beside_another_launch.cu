// Another launch uses the same 128 bytes between the two accesses that race.
__global__ void write_wait_write(int* cells, volatile int* flag) {
  if (threadIdx.x == 0) cells[0] = 1;  // expect: data-race
  while (*flag == 0) {
  }
  if (threadIdx.x == 32) cells[0] = 2;  // expect: data-race
}

__global__ void release(int* cells, volatile int* flag) {
  cells[1] = 3;
  *flag = 1;
}

int main() {
  int* cells;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaMalloc(&cells, 128 * sizeof(int));
  cudaMemset(cells, 0, 128 * sizeof(int));
  write_wait_write<<<1, 64, 0, first>>>(cells, cells + 64);
  release<<<1, 1, 0, second>>>(cells, cells + 64);
  cudaFree(cells);
}
