// Two host threads scale a buffer each, passing their factor through one constant on one stream.
#include <atomic>
#include <cstdio>
#include <thread>

__constant__ int factor;

__global__ void scale(int* out) { out[threadIdx.x] = factor * threadIdx.x; }

static void job(int mine, int* out, cudaStream_t stream) {
  cudaMemcpyToSymbolAsync(factor, &mine, sizeof mine, 0, cudaMemcpyHostToDevice, stream);  // expect: stream-race
  scale<<<1, 32, 0, stream>>>(out);
}

int main() {
  int host[64], *out;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&out, sizeof host);
  // A relaxed flag orders nothing. It only picks one interleaving, on which the report depends.
  std::atomic<bool> first_is_through = false;
  std::thread first([&] {
    job(2, out, stream);
    first_is_through.store(true, std::memory_order_relaxed);
  });
  std::thread second([&] {
    while (!first_is_through.load(std::memory_order_relaxed)) std::this_thread::yield();
    job(7, out + 32, stream);
  });
  first.join();
  second.join();
  cudaStreamSynchronize(stream);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  std::printf("%d %d\n", host[31], host[63]);
  cudaStreamDestroy(stream);
  cudaFree(out);
  return 0;
}
