__global__ void count(int* total) {
  __shared__ volatile int one;
  one = 1;
  atomicAdd(total, one);
}

int main() {
  int* total;
  cudaMallocManaged(&total, sizeof(int));
  *total = 0;
  count<<<1, 1>>>(total);
  const int seen = *total;  // expect: stream-race
  cudaFree(total);
  return seen - 1;
}
