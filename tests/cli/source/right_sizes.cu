// Each of these looks like a mistake, and none is one.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define N 256

struct Node {
  float* data;
  int count;
};
__device__ float* device_pointer;
__constant__ int limit;

void real_pointers(float* row, float** rows, Node* node, void* slot, int n) {
  cudaMalloc(&rows, n * sizeof(float*));
  cudaMalloc(&rows, sizeof(rows));
  cudaMemcpy(rows + 1, &row, sizeof(row), cudaMemcpyHostToDevice);
  cudaMemcpy(&node->data, &row, sizeof(float*), cudaMemcpyHostToDevice);
  cudaMemcpy(node, &row, sizeof(row), cudaMemcpyHostToDevice);
  cudaMemcpy(slot, &row, sizeof(row), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(device_pointer, &row, sizeof(row));
  uintptr_t* addresses;
  cudaMalloc(&addresses, n * sizeof(void*));
  cudaMalloc(&slot, n * sizeof(void*));
  cudaMalloc(&row, n * sizeof(*row));
  cudaMalloc(&row, n * sizeof(decltype(*row)));
  cudaMalloc(&row, sizeof(float[N]));
}

void single_integers(int n) {
  int count = n, zero = 0, *device;
  size_t bytes = n * sizeof(float), *device_bytes;
  cudaMalloc(&device, sizeof(count));
  cudaMemset(device, 0, sizeof(zero));
  cudaMemcpy(device, &count, sizeof(count), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(limit, &n, sizeof(n));
  cudaMalloc(&device_bytes, sizeof(bytes));
  cudaMemcpy(device_bytes, &bytes, sizeof(bytes), cudaMemcpyHostToDevice);
  cudaMalloc(&device, n * sizeof(zero));
}

void byte_arrays(const std::string& text, int n, int amount) {
  char letters[N], *device;
  int counts[N], *words;
  cudaMalloc(&device, N);
  cudaMemcpy(device, letters, N, cudaMemcpyHostToDevice);
  cudaMemcpy(device, text.data(), text.size(), cudaMemcpyHostToDevice);
  cudaMalloc(&words, N);
  cudaMemcpy(words, letters, N, cudaMemcpyHostToDevice);
  cudaMemset((char*)counts, 0, N);
  cudaMalloc(&words, amount);
  for (int i = 0; i < amount / 4; ++i) counts[i] = 0;
}

void bytes_without_sizeof(int n, size_t size, size_t pitch) {
  float host[4], matrix[4][4], *a, *b, *c;
  std::vector<float> values(n);
  cudaMalloc(&a, n * 4);
  cudaMalloc(&a, n << 2);
  cudaMalloc(&a, 1 << 20);
  cudaMalloc(&a, size);
  cudaMemcpy(host, a, 4, cudaMemcpyDeviceToHost);
  cudaMemcpy(matrix, a, 4 * 4, cudaMemcpyDeviceToHost);
  cudaMemcpy2D(b, pitch, values.data(), n * sizeof(float), n * sizeof(float), 1, cudaMemcpyHostToDevice);
  int scaled = n;
  scaled *= sizeof(float);
  cudaMalloc(&c, scaled);
  size_t later;
  later = n * sizeof(float);
  cudaMalloc(&c, later);
  std::array<float, 4> fixed;
  cudaMemcpy(a, fixed.data(), sizeof(fixed), cudaMemcpyHostToDevice);
}

__global__ void raw_scratch(char* out) {
  extern __shared__ unsigned char scratch[];
  out[threadIdx.x] = scratch[threadIdx.x];
}

void fills_and_launches(int* whole, float* real, size_t bytes, int threads) {
  cudaMemset(whole, -1, bytes);
  cudaMemset(whole, 0xFFFFFFFF, bytes);
  cudaMemset(whole, 0x3f3f3f3f, bytes);
  cudaMemset(real, 0.0f, bytes);
  raw_scratch<<<1, threads, threads>>>((char*)whole);
}

template <int Length>
__device__ float third(int used) {
  float values[Length] = {};
  return used > 2 ? values[2] : 0;
}

__global__ void constant_indices(float* out, float parameter[2]) {
  constexpr int length = 2;
  float pair[length] = {};
  const float* end = &pair[length];
  const float* one_based = &pair[-1];
  if (length > 2) out[0] = pair[2];
  out[1] = sizeof(pair[5]) + parameter[3] + end[-1] + one_based[1] + third<2>(2);
}

void rows_of_bytes(unsigned char* row, int stride, int step, int height) {
  unsigned* pixels;
  size_t pitch;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < stride; ++x) row[x] = 0;
    for (int x = 0; x < step; x += 4) row[x + 3] = 0;
  }
  cudaMalloc(&pixels, stride * height);
  cudaMalloc(&pixels, step * height);
  cudaMallocPitch(&pixels, &pitch, stride, height);
}
