#include <atomic>
#include <cstdio>
#include <thread>

__global__ void set(int* cell) { *cell = 1; }

int main() {
  int *joined, *flagged;
  cudaMallocHost(&joined, sizeof(int));
  cudaMallocHost(&flagged, sizeof(int));
  std::atomic<bool> is_done{false};
  std::thread worker([&] {
    set<<<1, 1>>>(joined);
    set<<<1, 1>>>(flagged);
    cudaDeviceSynchronize();
    is_done = true;
  });
  while (!is_done) std::this_thread::yield();
  std::printf("%d\n", *flagged);  // expect: stream-race
  worker.join();
  std::printf("%d\n", *joined);
  cudaFreeHost(joined);
  cudaFreeHost(flagged);
}
