__global__ void sum(const float *values) {
  extern __shared__ float partial[];
  const int t = threadIdx.x;
  partial[t] = values[t];
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    if (t % (2 * step) == 0) partial[t] += partial[t + step];  // expect: out-of-bounds
  }
}

__global__ void count(const char *text, int *counts) {
  atomicAdd(&counts[text[threadIdx.x]], 1);  // expect: out-of-bounds
}

int main() {
  float *d_values;
  int *d_counts;
  char *d_text;
  cudaMalloc(&d_values, 100 * sizeof(float));
  cudaMemset(d_values, 0, 100 * sizeof(float));
  sum<<<1, 100, 100 * sizeof(float)>>>(d_values);
  cudaMalloc(&d_counts, 256 * sizeof(int));
  cudaMemset(d_counts, 0, 256 * sizeof(int));
  cudaMalloc(&d_text, 5);
  cudaMemcpy(d_text, "caf\xc3\xa9", 5, cudaMemcpyHostToDevice);
  count<<<1, 5>>>(d_text, d_counts);
  cudaDeviceReset();
}
