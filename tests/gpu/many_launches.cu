// A GPU is not waited for after each of these launches. With an argument, one of the last goes wrong, and with two the
// program then ends without a wait.
#include <cstdio>
#include <utility>

__global__ void add(int* to, const int* from) { to[threadIdx.x] = from[(threadIdx.x + 1) % 32] + 1; }
__global__ void mark(int* cells, int at) { cells[at] += 1; }  // expect: out-of-bounds

int main(int count, char**) {
  int *one, *other, total = 0, cells[32];
  cudaMalloc(&one, sizeof cells);
  cudaMalloc(&other, sizeof cells);
  cudaMemset(one, 0, sizeof cells);
  for (int turn = 0; turn < 3000; ++turn) {
    add<<<1, 32>>>(other, one);
    mark<<<1, 1>>>(other, count > 1 && turn == 2998 ? 32 : turn % 32);
    std::swap(one, other);
  }
  if (count > 2) return 1;
  cudaMemcpy(cells, one, sizeof cells, cudaMemcpyDeviceToHost);
  for (const int cell : cells) total += cell;
  std::printf("%d\n", total);
  cudaFree(one);
  cudaFree(other);
}
