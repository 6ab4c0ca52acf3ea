// For each kind of advice, a kernel that earns it and one that follows it. With an argument, it times them on a GPU.
#include <cstdio>
#include <vector>

__global__ void scale_columns(float* m, int n) {
  m[(blockIdx.x * 32 + threadIdx.x) * n + blockIdx.y * 8 + threadIdx.y] *= 2;  // advice: uncoalesced-access
}

__global__ void scale_rows(float* m, int n) {
  m[(blockIdx.y * 8 + threadIdx.y) * n + blockIdx.x * 32 + threadIdx.x] *= 2;
}

__global__ void transpose_plain(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  out[x * n + y] = in[y * n + x];  // advice: uncoalesced-access
}

template <int padding>
__global__ void transpose_tiles(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + padding];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + x] = tile[x][y];  // advice: bank-conflict
}

__global__ void sum_each(const float* in, float* total) {
  atomicAdd(total, in[blockIdx.x * 256 + threadIdx.x]);  // advice: atomic-collision
}

__global__ void sum_warps(const float* in, float* total) {
  float sum = in[blockIdx.x * 256 + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

template <int fixed>
__global__ void powers(float* m, int given) {
  const int count = fixed != 0 ? fixed : given, i = blockIdx.x * 256 + threadIdx.x;
  float power[32], sum = 0;
  power[0] = m[i];
  for (int k = 1; k < count; ++k) power[k] = power[k - 1] * 0.5f;
  for (int k = 0; k < count; ++k) sum += power[k] * power[count - 1 - k];  // advice: local-memory
  m[i] = sum;
}

template <int blocks>
__global__ void __launch_bounds__(256, blocks) mix(float* m, int rounds) {
  float held[48];
  for (int k = 0; k < 48; ++k) held[k] = m[blockIdx.x * 256 + threadIdx.x] + k;
  for (int round = 0; round < rounds; ++round)
    for (int k = 0; k < 48; ++k) held[k] = held[k] * held[(k + 7) % 48] + 1;  // advice: register-spill
  for (int k = 1; k < 48; ++k) held[0] += held[k];
  m[blockIdx.x * 256 + threadIdx.x] = held[0];
}

template <int period>
__global__ void two_ways(float* m) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = m[i];
#pragma unroll 1
  for (int k = 0; k < 8; ++k) {
    if ((threadIdx.x / period + k) % 2 == 0) {  // advice: divergence
      for (int j = 0; j < 16; ++j) value = __sinf(value);
    } else {
      for (int j = 0; j < 16; ++j) value = __cosf(value) + 1;
    }
  }
  m[i] = value;
}

template <int>
__global__ void add_one(float* m, int count) {  // advice: small-block
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    m[i] += 1;  // advice: small-grid
}

bool is_timed;

template <class Slow, class Fast>
void compare(const char* kind, Slow slow, Fast fast) {
  slow(), fast();
  if (!is_timed) return;
  cudaEvent_t marks[3];
  for (cudaEvent_t& mark : marks) cudaEventCreate(&mark);
  cudaEventRecord(marks[0]), slow(), cudaEventRecord(marks[1]), fast(), cudaEventRecord(marks[2]),
      cudaDeviceSynchronize();
  float before, after;
  cudaEventElapsedTime(&before, marks[0], marks[1]), cudaEventElapsedTime(&after, marks[1], marks[2]);
  printf("%s: %.1f times as fast\n", kind, before / after);
}

int main(int count, char**) {
  is_timed = count > 1;
  const int n = is_timed ? 8192 : 256, all = n * n;
  const dim3 rows(n / 32, n / 8), tiles(n / 32, n / 32), block(32, 8);
  std::vector<float> host(all, 1);
  float *in, *out, *spare;
  cudaMalloc(&in, all * sizeof(float)), cudaMalloc(&out, all * sizeof(float));
  cudaMalloc(&spare, all * sizeof(float));
  cudaMemcpy(in, host.data(), all * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(spare, host.data(), all * sizeof(float), cudaMemcpyHostToDevice);  // advice: unused-copy
  compare("columns", [&] { scale_columns<<<rows, block>>>(in, n); }, [&] { scale_rows<<<rows, block>>>(in, n); });
  compare(
      "tile", [&] { transpose_plain<<<rows, block>>>(in, out, n); },
      [&] { transpose_tiles<0><<<tiles, block>>>(in, out, n); });
  compare(
      "padding", [&] { transpose_tiles<0><<<tiles, block>>>(in, out, n); },
      [&] { transpose_tiles<1><<<tiles, block>>>(in, out, n); });
  compare("atomics", [&] { sum_each<<<all / 256, 256>>>(in, out); }, [&] { sum_warps<<<all / 256, 256>>>(in, out); });
  compare("local", [&] { powers<0><<<all / 256, 256>>>(in, 32); }, [&] { powers<32><<<all / 256, 256>>>(in, 32); });
  compare("spill", [&] { mix<8><<<all / 256, 256>>>(out, 8); }, [&] { mix<1><<<all / 256, 256>>>(out, 8); });
  compare("divergence", [&] { two_ways<1><<<all / 256, 256>>>(in); }, [&] { two_ways<32><<<all / 256, 256>>>(in); });
  compare("block", [&] { add_one<0><<<all, 1>>>(in, all); }, [&] { add_one<1><<<all / 256, 256>>>(in, all); });
  compare("grid", [&] { add_one<2><<<1, 32>>>(in, all); }, [&] { add_one<1><<<all / 256, 256>>>(in, all); });
  const auto by_rows = [&] {
    for (int row = 0; row < n; ++row)
      cudaMemcpy(&host[row * n], in + row * n, 256, cudaMemcpyDeviceToHost);  // advice: copy-in-loop
  };
  compare("copies", by_rows,
          [&] { cudaMemcpy2D(host.data(), n * sizeof(float), in, n * sizeof(float), 256, n, cudaMemcpyDeviceToHost); });
  cudaFree(in), cudaFree(out), cudaFree(spare);
}
