// What the fast.cu examples share: checked calls, owners, and timing against the card's own copies.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#define CHECK(call) check((call), #call, __FILE__, __LINE__)

inline void check(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(status));
  std::exit(1);
}

struct Release {
  cudaError_t (*free)(void*);
  void operator()(void* memory) const { CHECK(free(memory)); }
};
template <typename T>
using Array = std::unique_ptr<T[], Release>;

template <typename T>
Array<T> device_array(size_t count) {
  T* memory = nullptr;
  CHECK(cudaMalloc(&memory, count * sizeof(T)));
  return {memory, {cudaFree}};
}

// Pinned memory is what the card can copy from at full speed, and while the host goes on.
template <typename T>
Array<T> pinned_array(size_t count) {
  T* memory = nullptr;
  CHECK(cudaMallocHost(&memory, count * sizeof(T)));
  return {memory, {cudaFreeHost}};
}

// Each row starts on a boundary that suits wide loads, `pitch` bytes after the one before.
template <typename T>
Array<T> pitched_array(size_t rows, size_t columns, size_t& pitch) {
  T* memory = nullptr;
  CHECK(cudaMallocPitch(&memory, &pitch, columns * sizeof(T), rows));
  return {memory, {cudaFree}};
}

template <typename T>
__device__ T* row_of(T* matrix, size_t pitch, size_t row) {
  return (T*)((const char*)matrix + row * pitch);
}

template <typename Handle, cudaError_t (*create)(Handle*), cudaError_t (*destroy)(Handle)>
class Owned {
 public:
  Owned() { CHECK(create(&handle_)); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { CHECK(destroy(handle_)); }
  operator Handle() const { return handle_; }

 private:
  Handle handle_;
};
using Stream = Owned<cudaStream_t, cudaStreamCreate, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventCreate, cudaEventDestroy>;

constexpr unsigned block_size = 256;

// Kernels loop over what a grid of this size leaves.
inline unsigned blocks_for(size_t threads) { return std::min<size_t>(threads / block_size + 1, 1U << 30); }
__device__ inline size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline size_t thread_count() { return size_t{gridDim.x} * blockDim.x; }

// `fast [SIZE...] [--time]`
class Arguments {
 public:
  Arguments(int count, char** words)
      : wants_timing(count > 1 && std::strcmp(words[count - 1], "--time") == 0),
        count_(count - wants_timing),
        words_(words) {}

  size_t size(int position, size_t fallback) const {
    if (position >= count_) return fallback;
    char* end = nullptr;
    const long long value = std::strtoll(words_[position], &end, 10);
    if (*end == '\0' && value > 0 && value < 1LL << 40) return value;
    std::fprintf(stderr, "`%s` is not a size\n", words_[position]);
    std::exit(2);
  }

  const bool wants_timing;

 private:
  int count_;
  char** words_;
};

inline int verdict(size_t wrong, size_t total) {
  std::printf("%zu of %zu values are right\n", total - wrong, total);
  return wrong == 0 ? 0 : 1;
}

// The best of several runs of `work` on `stream`, in GB/s.
template <typename Work>
double bandwidth(size_t bytes, cudaStream_t stream, Work work) {
  Event start, stop;
  float best = 1e30F;
  for (int run = 0; run < 10; ++run) {
    CHECK(cudaEventRecord(start, stream));
    work();
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaEventSynchronize(stop));
    float milliseconds = 0;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    best = std::min(best, milliseconds);
  }
  return bytes / (best * 1e6);
}

inline void compare(const char* what, double ours, const char* yardstick, double theirs) {
  std::printf("%s: %.0f GB/s, %.0f%% of %s\n", what, ours, 100 * ours / theirs, yardstick);
}

// `traffic` counts the bytes that `launch` reads and writes, as the copy's counts both.
template <typename Work>
void time_kernel(size_t traffic, cudaStream_t stream, Work launch) {
  const size_t bytes = traffic / 2;
  const auto from = device_array<char>(bytes), to = device_array<char>(bytes);
  CHECK(cudaMemsetAsync(from.get(), 1, bytes, stream));
  const auto copy = [&] { CHECK(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice, stream)); };
  compare("kernel", bandwidth(traffic, stream, launch), "a device-to-device copy", bandwidth(traffic, stream, copy));
}

template <typename Work>
void time_transfer(size_t bytes, cudaMemcpyKind direction, cudaStream_t stream, Work transfer) {
  const auto host = pinned_array<char>(bytes);
  const auto device = device_array<char>(bytes);
  std::memset(host.get(), 1, bytes);
  CHECK(cudaMemsetAsync(device.get(), 1, bytes, stream));
  const bool up = direction == cudaMemcpyHostToDevice;
  const auto copy = [&] {
    CHECK(cudaMemcpy((up ? device : host).get(), (up ? host : device).get(), bytes, direction));
  };
  compare(up ? "upload" : "download", bandwidth(bytes, stream, transfer), "one pinned copy",
          bandwidth(bytes, stream, copy));
}
