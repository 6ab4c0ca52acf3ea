// Carries the option that lets CUDA work under AddressSanitizer, for the builds that use it.
// Its host array is left for the operating system to take back.
#include <cstdio>
#include <cstdlib>

extern "C" const char* __asan_default_options() { return "protect_shadow_gap=0"; }

__global__ void evens(int* out) { out[threadIdx.x] = 2 * threadIdx.x; }

static int* download(const int* device, int n) {
  int* host = (int*)malloc(n * sizeof(int));
  cudaMemcpy(host, device, n * sizeof(int), cudaMemcpyDeviceToHost);
  return host;
}

int main() {
  const int n = 32;
  int* dOut;
  cudaMalloc(&dOut, n * sizeof(int));
  evens<<<1, n>>>(dOut);
  const int* out = download(dOut, n);
  printf("%d %d\n", out[1], out[n - 1]);
  cudaFree(dOut);
  return 0;
}
