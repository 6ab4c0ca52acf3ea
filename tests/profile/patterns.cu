// Launches one warp for each line of its input, so that Nsight Compute can count it. `record.py` runs it.
// A line holds the width of the access, and then the element that each lane takes, or -1.
#include <cstdio>

struct Pattern {
  int elements[32];
};

constexpr int bytes = 32 << 10;
__constant__ Pattern pattern;

template <class T>
__global__ void touch(const T* in, T* out, int zero) {
  __shared__ T tile[bytes / sizeof(T)];
  const int i = pattern.elements[threadIdx.x];
  if (i >= 0) tile[i] = in[i];
  __syncthreads();
  if (i >= 0) out[i] = tile[i + zero];
}

template <class T>
void launch(char* memory) {
  touch<<<1, 32>>>(reinterpret_cast<T*>(memory), reinterpret_cast<T*>(memory + bytes), 0);
}

int main() {
  char* memory = nullptr;
  cudaMalloc(&memory, 2 * bytes);
  for (int width = 0; scanf("%d", &width) == 1;) {
    Pattern next{};
    for (int& element : next.elements) {
      if (scanf("%d", &element) != 1) return 1;
    }
    cudaMemcpyToSymbol(pattern, &next, sizeof next);
    if (width == 1) launch<char>(memory);
    if (width == 2) launch<short>(memory);
    if (width == 4) launch<int>(memory);
    if (width == 8) launch<int2>(memory);
    if (width == 16) launch<int4>(memory);
  }
  return cudaFree(memory);
}
