#include <cstdio>
#include <vector>

int main() {
  char* d_rows;
  size_t pitch;
  cudaMallocPitch(&d_rows, &pitch, 40, 4);
  cudaMemset2D(d_rows, pitch, 1, 40, 5);  // expect: copy-out-of-bounds
  int table[4][10] = {};
  cudaMemcpy2D(d_rows, pitch, table, 10, 40, 4, cudaMemcpyHostToDevice);  // expect: copy-out-of-bounds
  double result[2];
  cudaMemcpy(result, d_rows, 24, cudaMemcpyDeviceToHost);  // expect: copy-out-of-bounds
  std::vector<int> few(5);
  cudaMemcpy(d_rows, few.data(), 40, cudaMemcpyHostToDevice);  // expect: copy-out-of-bounds
  cudaFree(d_rows);
}
