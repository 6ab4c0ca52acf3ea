// flags: -Xcompiler -DRESET_TOTALS=1
// Adds a day's sales to running totals, which a build option resets first.
#include <cstdio>

__global__ void addSales(int* totals) { totals[threadIdx.x] += 10 * threadIdx.x; }

int main() {
  const int shops = 16;
  int totals[shops], *dTotals;
  for (int& total : totals) total = 500;
  cudaMalloc(&dTotals, sizeof totals);
  cudaMemcpy(dTotals, totals, sizeof totals, cudaMemcpyHostToDevice);
#if RESET_TOTALS
  cudaMemset(dTotals, 0, sizeof(dTotals));  // expect: suspicious-size
#endif

  addSales<<<1, shops>>>(dTotals);

  cudaMemcpy(totals, dTotals, sizeof totals, cudaMemcpyDeviceToHost);
  printf("%d %d\n", totals[1], totals[shops - 1]);
  cudaFree(dTotals);
  return 0;
}
