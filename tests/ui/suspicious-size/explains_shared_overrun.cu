__global__ void stage() {
  extern __shared__ int part[];
  part[threadIdx.x] = 0;  // expect: out-of-bounds
}

int main() {
  const int threads = 32;
  stage<<<1, threads, threads>>>();  // expect: suspicious-size
  cudaDeviceSynchronize();
}
