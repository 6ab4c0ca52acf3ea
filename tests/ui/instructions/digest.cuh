// The expected outputs in this folder were recorded on an NVIDIA H200: never bless them.
#pragma once

#include <cstdio>
#include <vector>

inline unsigned next_random() {
  static unsigned long long state = 1;
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<unsigned>(state >> 33);
}

template <class T>
struct DeviceArray {
  T* data = nullptr;
  size_t count;

  explicit DeviceArray(const std::vector<T>& values) : count(values.size()) {
    cudaMalloc(&data, count * sizeof(T));
    cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  }
  explicit DeviceArray(size_t size) : DeviceArray(std::vector<T>(size)) {}
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data); }

  unsigned digest() const {
    std::vector<unsigned char> bytes(count * sizeof(T));
    if (cudaMemcpy(bytes.data(), data, bytes.size(), cudaMemcpyDeviceToHost) != cudaSuccess) return 0;
    unsigned hash = 2166136261U;
    for (const unsigned char byte : bytes) hash = (hash ^ byte) * 16777619U;
    return hash;
  }
};
