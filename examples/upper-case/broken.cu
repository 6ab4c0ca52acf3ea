// Turns the alphabet to upper case through a staging array, tracing each thread.
#include <cstdio>

const size_t SIZE = 200;

__global__ void upper_case(char *text) {
  __shared__ char staged[128];
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 'a' || i > 'z') return;
  staged[threadIdx.x] = (char)i;
  __syncthreads();
  text[i] = staged[threadIdx.x] - 32;
  printf("text[%zu]=%c\n", i, text[i]);
}

int main() {
  char text[SIZE], *d_text;
  cudaMalloc(&d_text, SIZE);
  upper_case<<<2, 128>>>(d_text);
  cudaMemcpy(text, d_text, SIZE, cudaMemcpyDeviceToHost);
  printf("%.26s\n", text + 'a');
  cudaFree(d_text);
  return 0;
}
