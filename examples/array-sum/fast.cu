// fast [COUNT] [--time]: adds up an array of doubles. Built with -DWITH_CUB, it also times cub::DeviceReduce.
// Each block leaves one partial sum and a second launch adds those, so the result is the same on every run.
#ifdef WITH_CUB
#include <cub/device/device_reduce.cuh>
#endif

#include "../common.cuh"

__device__ double warp_sum(double value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(0xffffffff, value, offset);
  return value;
}

constexpr unsigned pairs_per_thread = 8;
constexpr size_t values_per_tile = 2 * pairs_per_thread * block_size;

__global__ void add_up(const double* __restrict__ values, size_t count, double* __restrict__ sums) {
  double sum = 0;
  const size_t tiles = count / values_per_tile;
  for (size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const double2* pairs = reinterpret_cast<const double2*>(values + tile * values_per_tile) + threadIdx.x;
#pragma unroll
    for (unsigned k = 0; k < pairs_per_thread; ++k) {
      const double2 pair = pairs[k * block_size];
      sum += pair.x + pair.y;
    }
  }
  for (size_t i = tiles * values_per_tile + thread_index(); i < count; i += thread_count()) sum += values[i];

  __shared__ double of_warp[block_size / 32];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < block_size / 32 ? of_warp[threadIdx.x] : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

int main(int word_count, char** words) {
  const Arguments arguments(word_count, words);
  const size_t count = arguments.size(1, 100003);

  // Multiples of a quarter add up exactly, in any order.
  const auto host = pinned_array<double>(count);
  double expected = 0;
  for (size_t i = 0; i < count; ++i) expected += host[i] = 613.25 + i % 1009;

  const unsigned blocks = std::min(count / values_per_tile + 1, values_per_tile);
  const auto values = device_array<double>(count), partial = device_array<double>(blocks),
             total = device_array<double>(1);
  const Stream stream;
  const auto launch = [&] {
    add_up<<<blocks, block_size, 0, stream>>>(values.get(), count, partial.get());
    add_up<<<1, block_size, 0, stream>>>(partial.get(), blocks, total.get());
    CHECK(cudaGetLastError());
  };
  CHECK(cudaMemcpyAsync(values.get(), host.get(), count * sizeof(double), cudaMemcpyHostToDevice, stream));
  launch();
  double result = 0;
  CHECK(cudaMemcpyAsync(&result, total.get(), sizeof(double), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));

  if (arguments.wants_timing) {
    const size_t bytes = count * sizeof(double);
    time_kernel(bytes, stream, launch);
#ifdef WITH_CUB
    size_t scratch_bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, scratch_bytes, values.get(), total.get(), count, stream));
    const auto scratch = device_array<char>(scratch_bytes);
    const auto library = [&] {
      CHECK(cub::DeviceReduce::Sum(scratch.get(), scratch_bytes, values.get(), total.get(), count, stream));
    };
    compare("kernel", bandwidth(bytes, stream, launch), "cub::DeviceReduce", bandwidth(bytes, stream, library));
#endif
  }
  return verdict(result != expected, 1);
}
