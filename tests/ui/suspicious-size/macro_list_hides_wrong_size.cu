// flags: -DCLEAR=1,COUNT=8
// Adds to an array of counters, whose length and whose clearing are chosen on the command line.
#include <cstdio>

__global__ void bump(int* counters) { counters[threadIdx.x] += threadIdx.x; }

int main() {
  int counters[COUNT], *dCounters;
  for (int& counter : counters) counter = 100;
  cudaMalloc(&dCounters, sizeof counters);
  cudaMemcpy(dCounters, counters, sizeof counters, cudaMemcpyHostToDevice);
#if CLEAR
  cudaMemset(dCounters, 0, COUNT);  // expect: suspicious-size
#endif

  bump<<<1, COUNT>>>(dCounters);

  cudaMemcpy(counters, dCounters, COUNT * sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d %d\n", counters[1], counters[COUNT - 1]);
  cudaFree(dCounters);
  return 0;
}
