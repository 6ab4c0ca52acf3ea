// Threads that store and exit, and a wait at the top of a loop, pass no barrier by.
#include <cstdio>

__global__ void store_and_return(int* out, int count) {
  if (threadIdx.x >= count) {
    out[threadIdx.x] = -1;
    return;
  }
  for (int turn = 0;; ++turn) {
    __syncthreads();
    if (turn == threadIdx.x % 3) {
      out[threadIdx.x] = turn;
      return;
    }
  }
}

__global__ void draw_until_even(unsigned* next, int rounds) {
  while (true) {
    while (threadIdx.x == 0 && atomicAdd(next, 1) % 4 != 3) {
    }
    __syncthreads();
    if (--rounds == 0) break;
  }
}

int main() {
  int* out;
  cudaMallocManaged(&out, 64 * sizeof(int));
  store_and_return<<<1, 64>>>(out, 40);
  draw_until_even<<<1, 64>>>(reinterpret_cast<unsigned*>(out), 3);
  cudaDeviceSynchronize();
  std::printf("%d %d %d\n", out[0], out[2], out[63]);
  cudaFree(out);
}
