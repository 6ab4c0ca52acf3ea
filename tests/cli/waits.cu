// Kernels that wait, and findings that are made before a run is stopped. The argument picks one.
#include <unistd.h>

#include <cstdio>
#include <string>
#include <thread>

__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void wait_with_time_limit(volatile int* flag, long long nanoseconds) {
  for (const long long start = clock64(); *flag == 0 && clock64() - start < nanoseconds;) {
  }
}

__global__ void race_and_go_on(const int* unset, volatile int* count) {
  __shared__ int last;
  last = threadIdx.x;
  if (unset[threadIdx.x] > last) std::printf("");
  while (threadIdx.x == 0) *count = *count + 1;
}

__global__ void flood(const int* unset, int* ran) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int turn = 0; turn < 100; ++turn) {
    if (unset[i % 256] > turn) atomicAdd(ran + 1, 1);
  }
  if (threadIdx.x == 0) atomicAdd(ran, 1);
  if (i == gridDim.x * blockDim.x - 1) ran[2] = 1;
}

__global__ void overrun(int* flag) { flag[2] = 1; }

int main(int, char** words) {
  const std::string what = words[1];
  int *flag, *unset;
  cudaMalloc(&flag, 2 * sizeof(int));
  cudaMalloc(&unset, 256 * sizeof(int));
  cudaMemset(flag, 0, 2 * sizeof(int));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  const auto release_later = [&] {
    usleep(3'500'000);
    cudaMemsetAsync(flag, 1, sizeof(int), second);
  };

  if (what == "slow-thread") {
    wait_for<<<1, 1, 0, first>>>(flag);
    std::thread releaser(release_later);
    cudaStreamSynchronize(first);
    releaser.join();
  } else if (what == "all-threads-wait") {
    wait_for<<<1, 1, 0, first>>>(flag);
    std::thread([&] { cudaStreamSynchronize(first); }).join();
  } else if (what == "time-limit") {
    wait_with_time_limit<<<1, 1>>>(flag, 5'500'000'000);
  } else if (what == "endless") {
    std::puts("started");
    race_and_go_on<<<1, 64>>>(unset, flag);
  } else if (what == "flood") {
    flood<<<1024, 256>>>(unset, flag);
    int blocks = 0;
    cudaMemcpy(&blocks, flag, sizeof blocks, cudaMemcpyDeviceToHost);
    std::printf("%d\n", blocks);
  } else if (what == "many-places") {
#define FOUR(...) __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__
    FOUR(FOUR(FOUR(FOUR(overrun<<<1, 1>>>(flag);))))
    wait_with_time_limit<<<1, 1>>>(flag + 3, 0);
  }
  cudaDeviceSynchronize();
  cudaFree(flag);
  cudaFree(unset);
}
