#include <cstdio>
#include <vector>

__global__ void square(int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i * i;
}

int main() {
  const int n = 65;
  std::vector<int> out(n);
  int *d_out, *managed;
  cudaMalloc(&d_out, n * sizeof(int));
  cudaMallocManaged(&managed, n * sizeof(int));
  square<<<(n + 31) / 32, 32>>>(d_out, n);
  square<<<(n + 31) / 32, 32>>>(managed, n);
  cudaMemcpy(out.data(), d_out, n * sizeof(int), cudaMemcpyDeviceToHost);
  unsigned sum = 0;
  for (int value : out) sum += value;
  for (int i = 0; i < n; i++) sum += managed[i];
  std::printf("%u\n", sum);
  cudaFree(d_out);
  cudaFree(managed);
}
