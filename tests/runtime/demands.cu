// Asks a lot of the runtime, in the way that its first argument names and as many times as its second says.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

__global__ void nothing() {}
__global__ void bump(int* cell) { ++*cell; }
__global__ void talk(int number) { printf("%d\n", number); }

int main(int, char** words) {
  const std::string demand = words[1];
  const long count = std::atol(words[2]);
  std::vector<int*> kept;
  int* cells = nullptr;
  if (demand == "fork") {
    cudaFree(nullptr);
    if (fork() == 0) std::exit(cudaMalloc(&cells, 4));
    int status = 0;
    wait(&status);
    std::puts(cudaGetErrorName(static_cast<cudaError_t>(WEXITSTATUS(status))));
    return 0;
  }
  if (demand == "size") {
    std::puts(cudaGetErrorName(cudaMalloc(&cells, count)));
    return cudaFree(cells);
  }
  if (demand == "abort") std::abort();

  cudaMallocManaged(&cells, sizeof(int));
  *cells = 0;
  std::vector<char> few(8);
  for (long i = 0; i < count; i++) {
    int* more = nullptr;
    cudaStream_t stream;
    if (demand == "launches") nothing<<<1, 1>>>();
    if (demand == "bumps") bump<<<1, 1>>>(cells);
    if (demand == "prints") talk<<<1, 1>>>(i);
    if (demand == "allocations") cudaMalloc(&more, 100), cudaFree(more);
    if (demand == "pinned") cudaMallocHost(&more, 100), *more = 1, cudaFreeHost(more);
    if (demand == "kept") cudaMallocManaged(&more, 100), *more = 1, kept.push_back(more);
    if (demand == "streams") cudaStreamCreate(&stream), nothing<<<1, 1, 0, stream>>>(), cudaStreamDestroy(stream);
    if (demand == "bad-copies") cudaMemcpy(nullptr, cells, sizeof(int), cudaMemcpyDefault);
    if (demand == "bad-reads") few[0] += few.data()[8];
  }
  cudaDeviceSynchronize();
  for (int* one : kept) *cells += *one, cudaFree(one);
  std::printf("%d\n", *cells);
  return cudaFree(cells);
}
