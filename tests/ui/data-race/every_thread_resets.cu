// The resets store equal values, but are not harmless.
__global__ void count(int* total) {
  __shared__ int seen;
  seen = 0;  // expect: data-race
  atomicAdd(&seen, 1);
  __syncthreads();
  if (threadIdx.x == 0) *total = seen;
}

int main() {
  int* total;
  cudaMalloc(&total, sizeof(int));
  count<<<1, 64>>>(total);
  cudaFree(total);
}
