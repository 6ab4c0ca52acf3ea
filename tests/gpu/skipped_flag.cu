// The store that would end the wait is out of bounds. The wait ends by itself after twenty seconds.
__global__ void signal_and_wait(volatile int* flags, int index) {
  flags[index] = 1;
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (flags[0] == 0 && now - start < 20'000'000'000);
}

int main() {
  int* flags;
  cudaMalloc(&flags, sizeof(int));
  cudaMemset(flags, 0, sizeof(int));
  signal_and_wait<<<1, 1>>>(flags, 1);
  cudaDeviceSynchronize();
}
