__global__ void count_events(unsigned* count) { asm volatile("mov.u32 %0, %%pm0;" : "=r"(*count)); }  // expect: unsupported

int main() {
  unsigned* count;
  cudaMalloc(&count, sizeof(unsigned));
  
  count_events<<<1, 1>>>(count);
  cudaFree(count);
}
