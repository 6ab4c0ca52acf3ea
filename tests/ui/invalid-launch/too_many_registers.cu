template <int count>
__global__ void keep_all(float* data) {
  float values[count];
#pragma unroll
  for (int i = 0; i < count; ++i) values[i] = data[i * blockDim.x + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < count; ++i) data[i * blockDim.x + threadIdx.x] = values[count - 1 - i];
}

int main() {
  float* data;
  cudaMalloc(&data, 100 * 1024 * sizeof(float));
  cudaMemset(data, 0, 100 * 1024 * sizeof(float));
  keep_all<100><<<1, 256>>>(data);
  keep_all<100><<<1, 1024>>>(data);  // expect: invalid-launch
  cudaFree(data);
}
