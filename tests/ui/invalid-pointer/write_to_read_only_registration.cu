// Clamps samples where they lie, in host memory that is registered and mapped for the device.
#include <cstdio>
#include <cstdlib>

__global__ void clampTo(int* samples, int limit) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (samples[i] > limit) samples[i] = limit;  // expect: invalid-pointer
}

int main() {
  const int n = 1024;
  int *samples = (int*)aligned_alloc(4096, n * sizeof(int)), *dSamples;
  for (int i = 0; i < n; i++) samples[i] = i;
  cudaHostRegister(samples, n * sizeof(int), cudaHostRegisterMapped | cudaHostRegisterReadOnly);
  cudaHostGetDevicePointer(&dSamples, samples, 0);

  clampTo<<<n / 256, 256>>>(dSamples, 700);
  cudaDeviceSynchronize();

  printf("%d %d\n", samples[100], samples[n - 1]);
  cudaHostUnregister(samples);
  free(samples);
  return 0;
}
