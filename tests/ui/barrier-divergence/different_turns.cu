__global__ void take_turns(int* out) {
  int sum = 0;
  for (int turn = 0; turn < out[64]; ++turn) {
    if (turn % 2 == threadIdx.x / 32) __syncthreads();  // expect: barrier-divergence
    sum += turn;
  }
  out[threadIdx.x] = sum;
}

__global__ void leave_loop_early(int* out) {
  for (int i = threadIdx.x; i < 100; i += blockDim.x) __syncthreads();  // expect: barrier-divergence
  out[threadIdx.x] = 1;
}

int main() {
  int* out;
  const int turns = 4;
  cudaMalloc(&out, 65 * sizeof(int));
  cudaMemcpy(out + 64, &turns, sizeof turns, cudaMemcpyHostToDevice);
  take_turns<<<1, 64>>>(out);
  leave_loop_early<<<1, 64>>>(out);
  cudaFree(out);
}
