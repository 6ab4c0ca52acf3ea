// The last launch is not waited for, and follows one of another kernel. Its skipped load makes it run for twenty
// seconds.
__global__ void idle(int* cells) { cells[0] = 1; }

__global__ void linger(int* cells, int at) {
  if (cells[at] != 0) return;  // expect: out-of-bounds
  for (int turn = 0; turn < 20'000; ++turn) __nanosleep(1'000'000);
}

int main() {
  int* cells;
  cudaMalloc(&cells, sizeof(int));
  for (int turn = 0; turn < 100; ++turn) {
    idle<<<1, 1>>>(cells);
    linger<<<1, 1>>>(cells, turn == 99 ? 1 : 0);
  }
  cudaFree(cells);
}
