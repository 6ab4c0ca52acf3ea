int main() {
  double depth[4] = {};
  {
    double* d_depth;  // expect: compile-error
    double* d_slope;
    cudaMalloc(&d_depth, sizeof(depth));
    cudaMalloc(&d_slope, sizeof(depth));
  }  // expect: compile-error
  cudaMemcpy(d_depth, depth, sizeof(depth), cudaMemcpyHostToDevice);
  cudaFree(d_depth);
  cudaFree(d_slope);
}
