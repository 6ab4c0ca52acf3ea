#include <cstdio>

__global__ void find_negative(const float *values, int *place) {
  int found;
  for (int i = 0; i < 8; ++i) {
    if (values[i] < 0) found = i;
  }
  *place = found;
}

__global__ void reverse(const float *in, float *out) { out[7 - threadIdx.x] = in[threadIdx.x]; }

int main() {
  float *d_zeros, *d_in, *out;
  int *d_place, place;
  cudaMalloc(&d_zeros, 8 * sizeof(float));
  cudaMalloc(&d_in, 8 * sizeof(float));
  cudaMallocManaged(&out, 8 * sizeof(float));
  cudaMalloc(&d_place, sizeof(int));
  cudaMemset(d_zeros, 0, 8 * sizeof(float));
  find_negative<<<1, 1>>>(d_zeros, d_place);
  cudaMemcpy(&place, d_place, sizeof(int), cudaMemcpyDeviceToHost);  // expect: unwritten-result
  reverse<<<1, 8>>>(d_in, out);
  cudaDeviceSynchronize();
  printf("%d\n", out[0] > 0);  // expect: unwritten-result
  cudaDeviceReset();
}
