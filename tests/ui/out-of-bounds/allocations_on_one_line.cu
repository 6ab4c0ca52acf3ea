// also optimized
#include <cstdlib>
#include <initializer_list>

#define CHECK(call) \
  if ((call) != cudaSuccess) std::abort()

template <class T>
struct Buffer {
  explicit Buffer(int n) { cudaMalloc(&data, n * sizeof(T)); }
  ~Buffer() { cudaFree(data); }
  T* data;
};

int* make(int n) {
  int* pointer;
  cudaMalloc(&pointer, n * sizeof(int));
  return pointer;
}

__global__ void clear(int* out) { out[threadIdx.x] = 0; }  // expect: out-of-bounds

int main(int count, char**) {
  int *left, *middle, *right, *skipped = nullptr, *unknown;
  cudaMalloc(&left, 32); CHECK(cudaMalloc((void**)&middle, 28)); cudaMalloc(&right, 28);
  int *first = make(8), *second = make(6);
  Buffer<int> keys(8), values(5);
  if (count > 1) cudaMalloc(&skipped, 16); cudaMalloc(&unknown, 16);
  clear<<<1, 8>>>(middle);
  clear<<<1, 8>>>(right);
  clear<<<1, 8>>>(second);
  clear<<<1, 8>>>(values.data);
  clear<<<1, 8>>>(unknown);
  for (int* pointer : {left, middle, right, first, second, skipped, unknown}) cudaFree(pointer);
}
