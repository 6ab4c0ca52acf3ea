// The host reads managed and pinned bytes that nothing wrote.
#include <cstdio>

__global__ void search(const int* values, int wanted, int* found) {
  if (values[threadIdx.x] == wanted) *found = 1;
}

int main() {
  int *values, *found, *pinned;
  cudaMallocManaged(&values, 8 * sizeof(int));
  cudaMallocManaged(&found, sizeof(int));
  cudaMallocHost(&pinned, 8 * sizeof(int));
  for (int i = 0; i < 8; ++i) values[i] = i;
  search<<<1, 8>>>(values, 9, found);
  cudaMemcpy(pinned, values, 4 * sizeof(int), cudaMemcpyDefault);
  std::printf("%d %d\n", values[7], pinned[3]);
  const bool is_there = *found != 0;  // expect: unwritten-result
  const int last = pinned[7];         // expect: unwritten-result
  cudaDeviceReset();
  return is_there && last == 7;
}
