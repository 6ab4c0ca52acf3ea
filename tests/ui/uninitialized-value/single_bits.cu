struct Flags {
  unsigned ready : 1;
  unsigned failed : 1;
};

__global__ void set_ready(Flags* flags) { flags->ready = 1; }

__global__ void count(const Flags* flags, int* counts) {
  if (flags->ready) atomicAdd(counts, 1);
  if (flags->failed) atomicAdd(counts + 1, 1);  // expect: uninitialized-value
}

__global__ void mark_thirds(unsigned* mask) {
  if (threadIdx.x % 3 == 0) atomicOr(mask, 1U << threadIdx.x);
}

int main() {
  Flags* flags;
  int* counts;
  unsigned *mask, result;
  cudaMalloc(&flags, sizeof(Flags));
  cudaMalloc(&counts, 2 * sizeof(int));
  cudaMalloc(&mask, sizeof(unsigned));
  cudaMemset(counts, 0, 2 * sizeof(int));
  set_ready<<<1, 1>>>(flags);
  count<<<1, 1>>>(flags, counts);
  mark_thirds<<<1, 32>>>(mask);
  cudaMemcpy(&result, mask, sizeof result, cudaMemcpyDeviceToHost);  // expect: uninitialized-value
  cudaFree(flags);
  cudaFree(counts);
  cudaFree(mask);
}
