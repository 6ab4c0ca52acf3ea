// Sets or clears one bit per row in a fresh bitmask, then counts them with the slack bits masked off.
#include <cstdio>

__global__ void mark(unsigned* mask, int rows) {
  const int row = threadIdx.x;
  if (row >= rows) return;
  const unsigned bit = 1u << (row % 32);
  if (row % 3 != 0)
    atomicOr(mask + row / 32, bit);
  else
    atomicAnd(mask + row / 32, ~bit);
}

__global__ void countPresent(const unsigned* mask, int rows, int* present) {
  unsigned word = mask[threadIdx.x];
  const int left = rows - 32 * threadIdx.x;
  if (left < 32) word &= (1u << left) - 1;
  atomicAdd(present, __popc(word));
}

int main() {
  const int rows = 75, words = (rows + 31) / 32;
  unsigned* mask;
  int result = 0, *present;
  cudaMalloc(&mask, words * sizeof(unsigned));
  cudaMalloc(&present, sizeof(int));
  cudaMemset(present, 0, sizeof(int));
  mark<<<1, 96>>>(mask, rows);
  countPresent<<<1, words>>>(mask, rows, present);
  cudaMemcpy(&result, present, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("%d\n", result);
  cudaFree(mask);
  cudaFree(present);
  return 0;
}
