__global__ void reverse(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
#ifdef SAFE
  __syncthreads();
#endif
  out[threadIdx.x] = tile[63 - threadIdx.x];  // expect: data-race
}

__global__ void repeat(int* out) {
  __shared__ int tile[64];
  for (int turn = 0; turn < 2; ++turn) {
    tile[threadIdx.x] = turn;
#ifdef SAFE
    __threadfence_block();
#endif
    __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x];  // expect: data-race
  }
}

int main() {
  int* out;
  cudaMalloc(&out, 64 * sizeof(int));
  reverse<<<1, 64>>>(out);
  repeat<<<1, 64>>>(out);
  cudaFree(out);
}
