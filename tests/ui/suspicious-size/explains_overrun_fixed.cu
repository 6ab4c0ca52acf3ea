__global__ void fill(float* values, int n) {
  if (threadIdx.x < n) values[threadIdx.x] = 1;
}

int main() {
  const int n = 64;
  float* d_values;
  cudaMalloc(&d_values, n * sizeof(float));
  fill<<<1, n>>>(d_values, n);
  cudaFree(d_values);
}
