// Programs for `--watch`, `--why`, `--trace` and `--nans`. The argument picks one.
#include <cuda_fp16.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <string>

struct Point {
  float x, y, z;
};
__device__ int hits;

__global__ void dot(float* out, const float* a, int n) {
  __shared__ float tile[2][4];
  tile[threadIdx.x / 4][threadIdx.x % 4] = a[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < n; k++) sum += tile[k / 4][k % 4];  // reads the tile
  out[threadIdx.x] = threadIdx.x % 2 ? sum : a[7];
  atomicAdd(&hits, 2);
}
__global__ void typed(__half2* pairs, const __half* halves, unsigned char* bytes, double* wide, Point* points) {
  pairs[threadIdx.x] = __floats2half2_rn(0.5f, 1.5f);
  bytes[threadIdx.x] = 200 + threadIdx.x;
  wide[threadIdx.x] = halves != nullptr ? -0.1 : 0;
  points[threadIdx.x].y = 2.5f;
}
__global__ void count(unsigned* total) { atomicAdd(total, 1u); }

__global__ void make(float* out, const float* in) {
  float discarded = logf(in[0] - 1);  // discarded
  float ratio = in[0] / in[threadIdx.x];  // divides
  out[threadIdx.x] = isnan(discarded) ? ratio : 0;
}
__global__ void pass_on(float* out, const float* in) {
  __shared__ float staged[32];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = __shfl_xor_sync(~0u, staged[31 - threadIdx.x], 1) * 2;
}
__global__ void clamp(float* values) { values[threadIdx.x] = fmaxf(values[threadIdx.x], 0); }
__global__ void mask(float* out, const float* in) { out[threadIdx.x] = fmaxf(in[threadIdx.x] - INFINITY, -INFINITY); }
__global__ void narrow(__half* out, float x) { out[0] = __float2half(x); }  // narrows
__global__ void show(double x) { printf("%f\n", sqrt(x)); }  // prints

int main(int, char** argv) {
  const std::string job = argv[1];
  float host[32], *d_a, *d_b, *d_c, *shared;
  for (int i = 0; i < 32; i++) host[i] = i;
  cudaMalloc(&d_a, sizeof host);
  cudaMalloc(&d_b, sizeof host);
  cudaMalloc(&d_c, sizeof host);
  cudaMallocManaged(&shared, sizeof host);
  cudaMemcpy(d_a, host, sizeof host, cudaMemcpyHostToDevice);
  __half* d_halves;
  unsigned char* d_bytes;
  double* d_wide;
  Point* d_points;
  unsigned* d_total;
  cudaMalloc(&d_halves, 16);
  cudaMalloc(&d_bytes, 4);
  cudaMalloc(&d_wide, 32);
  cudaMalloc(&d_points, 48);
  cudaMalloc(&d_total, 4);
  cudaMemset(d_total, 0, 4);
  if (job == "dot") dot<<<1, 8>>>(d_b, d_a, 3);
  if (job == "typed") typed<<<1, 4>>>((__half2*)d_halves, d_halves, d_bytes, d_wide, d_points);
  if (job == "count" || job == "crash" || job == "_exit") count<<<40, 250>>>(d_total);
  if (job == "crash") abort();
  if (job == "_exit") _exit(0);
  if (job == "passed" || job == "clamped" || job == "overwritten") make<<<1, 32>>>(d_b, d_a);
  if (job == "passed") pass_on<<<1, 32>>>(d_c, d_b), cudaMemcpy(d_b, d_c, sizeof host, cudaMemcpyDeviceToDevice);
  if (job == "clamped") clamp<<<1, 32>>>(d_b);
  if (job == "overwritten" || job == "masked") mask<<<1, 32>>>(d_b, d_a);
  if (job == "passed" || job == "clamped" || job == "overwritten" || job == "masked")
    cudaMemcpy(host, d_b, sizeof host, cudaMemcpyDeviceToHost);
  if (job.rfind("managed", 0) == 0) make<<<1, 32>>>(shared, d_a);
  if (job == "narrow") narrow<<<1, 1>>>(d_halves, 7e4f), cudaMemcpy(host, d_halves, 2, cudaMemcpyDeviceToHost);
  if (job == "printed") show<<<1, 1>>>(-1);
  cudaDeviceSynchronize();
  if (job.rfind("managed", 0) == 0) printf("%g\n", shared[job == "managed" ? 0 : 9]);
  cudaDeviceReset();
}
