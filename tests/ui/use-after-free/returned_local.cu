__device__ int* neighbours(int at) {
  int both[2] = {at - 1, at + 1};
  return both;  // expect: use-after-free
}

__global__ void right_of(int* places) { places[threadIdx.x] = neighbours(threadIdx.x)[1]; }

int main() {
  int* places;
  cudaMalloc(&places, 4 * sizeof(int));
  right_of<<<1, 4>>>(places);
  cudaFree(places);
}
