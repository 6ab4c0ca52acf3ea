#include <cstdio>

int main() {
  double depth[4] = {};
  double* d_depth;
  {
    cudaMalloc(&d_depth, sizeof(depth));
  }
  printf("%d\n", cudaMemcpy(d_depth, depth, sizeof(depth), cudaMemcpyHostToDevice));
  cudaFree(d_depth);
}
