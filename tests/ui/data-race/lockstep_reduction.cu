// The last steps of a reduction, as they were written before Volta.
__global__ void sum(int* total) {
  __shared__ int parts[64];
  const int lane = threadIdx.x;
  parts[lane] = lane;
  __syncthreads();
  if (lane < 32) {
    volatile int* shared = parts;
    shared[lane] += shared[lane + 32];
    shared[lane] += shared[lane + 16];  // expect: data-race
    shared[lane] += shared[lane + 8];   // expect: data-race
    shared[lane] += shared[lane + 4];   // expect: data-race
    shared[lane] += shared[lane + 2];   // expect: data-race
    shared[lane] += shared[lane + 1];   // expect: data-race
  }
  if (lane == 0) *total = parts[0];
}

int main() {
  int* total;
  cudaMalloc(&total, sizeof(int));
  sum<<<1, 64>>>(total);
  cudaFree(total);
}
