// What programs are told of the device: the numbers of its architecture, or those of a real GPU.
#pragma once

#include <cstdint>
#include <optional>

#include "model/device.h"

namespace warpgrind::cudart::presented {

// PTX does not tell how many registers a kernel needs. With this many, they never limit its blocks.
inline constexpr uint32_t registers_per_thread = 32;
inline constexpr int least_priority = 0;
inline constexpr int greatest_priority = -5;
inline constexpr uint32_t texture_alignment = 512;
inline constexpr uint32_t texture_pitch_alignment = 32;

// By `cudaDeviceAttr`; nothing for an unknown one. `index` is the number that the program knows the device by.
std::optional<int> attribute(const Device& device, int id, int index);
// Fills a `cudaDeviceProp` as that major version of CUDA lays it out.
void write_properties(void* properties, int cuda_major_version, const Device& device, int index, uint64_t memory);
size_t size_of_properties(int cuda_major_version);

}  // namespace warpgrind::cudart::presented
