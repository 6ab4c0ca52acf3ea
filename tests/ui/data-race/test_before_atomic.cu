// A barrier would not help: all threads would pass the test, and take more than there is.
__global__ void take(int* has_one) {
  __shared__ int left;
  if (threadIdx.x == 0) left = 40;
  __syncthreads();
  has_one[threadIdx.x] = 0;
  if (left > 0) {  // expect: data-race
    atomicSub(&left, 1);
    has_one[threadIdx.x] = 1;
  }
}

int main() {
  int* has_one;
  cudaMalloc(&has_one, 64 * sizeof(int));
  take<<<1, 64>>>(has_one);
  cudaFree(has_one);
}
