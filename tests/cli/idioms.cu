// Each exemption, by its name: the idiom itself, or with a second argument a near miss of it.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdio>
#include <string>

__global__ void raise_to(int* highest) {
  int seen = *highest;
  while (seen < static_cast<int>(blockIdx.x)) {
    const int before = atomicCAS(highest, seen, blockIdx.x);
    if (before == seen) break;
    seen = before;
  }
}

__global__ void raise_and_keep(int* highest, int* kept) {
  int seen = kept[blockIdx.x] = *highest;
  while (seen < static_cast<int>(blockIdx.x)) {
    const int before = atomicCAS(highest, seen, blockIdx.x);
    if (before == seen) break;
    seen = before;
  }
}

__global__ void reset_if_last(unsigned* count) {
  if (atomicAdd(count, 1) == gridDim.x - 1) *count = 0;
}

__global__ void reset_if_first(unsigned* count) {
  if (atomicAdd(count, 1) == 0) *count = 7;
}

__device__ void add_to_byte(unsigned char* byte) {
  const auto address = reinterpret_cast<size_t>(byte);
  atomicAdd(reinterpret_cast<unsigned*>(address & ~size_t{3}), 1U << 8 * (address & 3));
}

__global__ void count_beside(unsigned char* bytes, int written) {
  blockIdx.x == 0 ? add_to_byte(bytes) : void(bytes[written] = 1);
}

__global__ void sum_of_wide_tile(int* out, bool shares_result) {
  namespace cg = cooperative_groups;
  __shared__ int result;
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int sum = cg::reduce(tile, static_cast<int>(threadIdx.x), cg::plus<int>());
  if (shares_result && tile.thread_rank() == 0) result = sum;
  __syncthreads();
  out[threadIdx.x] = shares_result ? result : sum;
}

__global__ void send(int* data, int* flag, bool is_flag) {
  *data = 42;
  __threadfence_system();
  is_flag ? atomicExch_system(flag, 1) : atomicAdd(flag, 1);
}

__global__ void send_without_fence(int* data, volatile int* flag) {
  *data = 42;
  *flag = 1;
}

__global__ void receive(const int* data, int* flag, int* out) {
  while (atomicAdd(flag, 0) == 0) {
  }
  __threadfence();
  *out = *data;
}

__global__ void count_and_read(const int* data, int* count, int* out) {
  atomicAdd(count, 1);
  *out = *data;
}

__global__ void overrun(int* out, int* other) { out[threadIdx.x + 4096] = 1; }

int main(int count, char** words) {
  const std::string name = words[1];
  const bool misses = count > 2;
  constexpr int size = 4096;
  int *a, *b, *fresh, *other, *host;
  for (int** buffer : {&a, &b, &fresh, &other}) cudaMalloc(buffer, size * sizeof(int));
  for (int* buffer : {a, b}) cudaMemset(buffer, 0, size * sizeof(int));
  cudaMallocHost(&host, 2 * sizeof(int));
  host[0] = host[1] = 0;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);

  if (name == "swap-seed") {
    misses ? raise_and_keep<<<8, 1>>>(a, b) : raise_to<<<8, 1>>>(a);
  } else if (name == "last-ticket") {
    (misses ? reset_if_first : reset_if_last)<<<8, 1>>>(reinterpret_cast<unsigned*>(a));
  } else if (name == "widened-atomic") {
    count_beside<<<2, 1>>>(reinterpret_cast<unsigned char*>(a), misses ? 0 : 1);
  } else if (name == "group-scratch") {
    sum_of_wide_tile<<<1, 128>>>(a, misses);
  } else if (name == "flag-between-streams") {
    send<<<1, 1, 0, first>>>(a, b, !misses);
    (misses ? count_and_read : receive)<<<1, 1, 0, second>>>(a, b, fresh);
  } else if (name == "flag-to-host") {
    misses ? send_without_fence<<<1, 1>>>(host, host + 1) : send<<<1, 1>>>(host, host + 1, true);
    while (static_cast<volatile int*>(host)[1] == 0) {
    }
    std::printf("%d\n", host[0]);
  } else if (name == "results-of-faulty-launch") {
    overrun<<<1, 1>>>(fresh, other);
    int result = 0;
    cudaMemcpy(&result, misses ? other : fresh, sizeof result, cudaMemcpyDeviceToHost);
    std::printf("%d\n", result != 0);
  }
  cudaDeviceSynchronize();
  for (int* buffer : {a, b, fresh, other}) cudaFree(buffer);
  cudaFreeHost(host);
}
