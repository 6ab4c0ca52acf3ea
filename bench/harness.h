// Runs each workload either as CUDA kernels or as the same algorithm in a plain serial loop.
// Usage: PROGRAM device|serial [SCALE [REPEATS [NAME]]]. Prints "name best first checksum" a line.
#pragma once
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

struct Options {
  bool device;
  int scale, repeats;
};
inline Options options;

// The same array on the host and, in device mode, on the device.
template <class T>
struct Array {
  std::vector<T> host;
  T* data;
  template <class Fill>
  Array(size_t count, Fill fill) : host(count), data(host.data()) {
    for (size_t i = 0; i < count; i++) host[i] = fill(i);
    if (!options.device) return;
    cudaMalloc(&data, count * sizeof(T));
    cudaMemcpy(data, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  }
  explicit Array(size_t count) : Array(count, [](size_t) { return T(); }) {}
  Array(const Array&) = delete;
  ~Array() {
    if (options.device) cudaFree(data);
  }
  double checksum() {
    if (options.device) cudaMemcpy(host.data(), data, host.size() * sizeof(T), cudaMemcpyDeviceToHost);
    double sum = 0;
    for (size_t i = 0; i < host.size(); i++) sum += double(host[i]) * (1 + i % 7);
    return sum;
  }
};

inline unsigned mix(size_t i) {
  unsigned x = unsigned(i) * 2654435761u + 12345;
  x ^= x >> 15;
  x *= 2246822519u;
  return x ^ (x >> 13);
}
inline float noise(size_t i) { return float(mix(i) % 1024) / 1024; }

// Wall seconds of the best and of the first of `repeats` runs, then the checksum of `result`.
template <class T, class Device, class Serial>
void measure(const char* name, Array<T>& result, Device on_device, Serial in_serial) {
  double best = 1e30, first = 0;
  for (int r = 0; r < options.repeats; r++) {
    auto start = std::chrono::steady_clock::now();
    if (options.device) {
      on_device();
      if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) exit(3);
    } else {
      in_serial();
    }
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (r == 0) first = best;
  }
  printf("%s %.6f %.6f %.9g\n", name, best, first, result.checksum());
  fflush(stdout);
}

struct Workload {
  const char* name;
  void (*run)();
};

inline int run_all(int argc, char** argv, std::initializer_list<Workload> workloads) {
  options = {argc < 2 || !strcmp(argv[1], "device"), argc > 2 ? atoi(argv[2]) : 1, argc > 3 ? atoi(argv[3]) : 2};
  for (const Workload& w : workloads)
    if (argc < 5 || !strcmp(argv[4], w.name)) w.run();
  return 0;
}
