// Compare-and-swap takes the struct's unset padding along.
#include <cstdio>
#include <cuda/atomic>

struct Tagged {
  char tag;
  int count;
};

__global__ void start(cuda::atomic<Tagged>* shared) {
  Tagged first;
  first.tag = 'a';
  first.count = 0;
  shared->store(first);
}

__global__ void bump(cuda::atomic<Tagged>* shared) {
  Tagged seen = shared->load(), next;
  do {
    next = seen;
    ++next.count;
  } while (!shared->compare_exchange_weak(seen, next));
}

int main() {
  Tagged result;
  cuda::atomic<Tagged>* shared;
  cudaMalloc(&shared, sizeof *shared);
  start<<<1, 1>>>(shared);
  bump<<<2, 40>>>(shared);
  cudaMemcpy(&result, shared, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%c %d\n", result.tag, result.count);
  cudaFree(shared);
}
