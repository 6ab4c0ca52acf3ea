// The device that programs see: compute capability 8.0, with the dimensions of an A100, or else a real GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "model/launch.h"

namespace warpgrind::runtime::presented {

inline constexpr uint32_t threads_per_block = 1024;
inline constexpr Dim3 largest_block = {1024, 1024, 64};
inline constexpr Dim3 largest_grid = {0x7FFF'FFFF, 65535, 65535};
inline constexpr uint32_t shared_per_block = 48 << 10;
inline constexpr uint32_t shared_reserved_per_block = 1 << 10;
// PTX does not tell how many registers a kernel needs. With this many, they never limit its blocks.
inline constexpr uint32_t registers_per_thread = 32;
inline constexpr int least_priority = 0;
inline constexpr int greatest_priority = -5;
inline constexpr uint32_t texture_alignment = 512;
inline constexpr uint32_t texture_pitch_alignment = 32;

// What differs between GPUs.
struct Dimensions {
  uint32_t multiprocessors = 108;
  uint32_t threads_per_multiprocessor = 2048;
  uint32_t blocks_per_multiprocessor = 32;
  uint32_t shared_per_block_opted_in = 163 << 10;
  uint32_t shared_per_multiprocessor = 164 << 10;
};
const Dimensions& dimensions();

// Takes on a real GPU's name and attributes, but for the features that the runtime lacks.
void mirror(std::string name, const std::function<int(int)>& real_attribute);

// By `cudaDeviceAttr`; nothing for an unknown one.
std::optional<int> attribute(int id, int device);
// Fills a `cudaDeviceProp` as that major version of CUDA lays it out.
void write_properties(void* properties, int cuda_major_version, int device, uint64_t memory);
size_t size_of_properties(int cuda_major_version);

uint32_t blocks_that_fit(const Kernel& kernel, uint64_t threads, uint64_t dynamic_shared_bytes);

}  // namespace warpgrind::runtime::presented
