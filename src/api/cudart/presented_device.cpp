#include "api/cudart/presented_device.h"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "api/cudart/serve.h"

namespace warpgrind::cudart::presented {
namespace {

// How an attribute appears in `cudaDeviceProp`.
enum class Field : uint8_t { plain, wide, before_cuda_13 };

struct Row {
  int id;
  int64_t value;
  Field field = Field::plain;
};

constexpr int cooperative_multi_device_launch = 96;
constexpr int tensor_maps_supported = 127;
constexpr int attribute_count = 148;

// In the order of `cudaDeviceProp`, from just after `totalGlobalMem`. Whatever is not listed is 0.
auto rows_for(const Architecture& own) {
  return std::to_array<Row>({
      {cudaDevAttrMaxSharedMemoryPerBlock, own.shared_per_block, Field::wide},
      {cudaDevAttrMaxRegistersPerBlock, 65536},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrMaxPitch, 0x7FFF'FFFF, Field::wide},
      {cudaDevAttrMaxThreadsPerBlock, own.threads_per_block},
      {cudaDevAttrMaxBlockDimX, own.largest_block[0]},
      {cudaDevAttrMaxBlockDimY, own.largest_block[1]},
      {cudaDevAttrMaxBlockDimZ, own.largest_block[2]},
      {cudaDevAttrMaxGridDimX, own.largest_grid[0]},
      {cudaDevAttrMaxGridDimY, own.largest_grid[1]},
      {cudaDevAttrMaxGridDimZ, own.largest_grid[2]},
      {cudaDevAttrClockRate, 1'410'000, Field::before_cuda_13},
      {cudaDevAttrTotalConstantMemory, 65536, Field::wide},
      {cudaDevAttrComputeCapabilityMajor, own.number / 10},
      {cudaDevAttrComputeCapabilityMinor, own.number % 10},
      {cudaDevAttrTextureAlignment, texture_alignment, Field::wide},
      {cudaDevAttrTexturePitchAlignment, texture_pitch_alignment, Field::wide},
      {cudaDevAttrGpuOverlap, 1, Field::before_cuda_13},
      {cudaDevAttrMultiProcessorCount, own.multiprocessors},
      {cudaDevAttrKernelExecTimeout, 0, Field::before_cuda_13},
      {cudaDevAttrIntegrated, 0},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrComputeMode, 0, Field::before_cuda_13},
      {cudaDevAttrMaxTexture1DWidth, 131072},
      {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
      {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28, Field::before_cuda_13},
      {cudaDevAttrMaxTexture2DWidth, 131072},
      {cudaDevAttrMaxTexture2DHeight, 65536},
      {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
      {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
      {cudaDevAttrMaxTexture2DLinearWidth, 131072},
      {cudaDevAttrMaxTexture2DLinearHeight, 65000},
      {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
      {cudaDevAttrMaxTexture2DGatherWidth, 32768},
      {cudaDevAttrMaxTexture2DGatherHeight, 32768},
      {cudaDevAttrMaxTexture3DWidth, 16384},
      {cudaDevAttrMaxTexture3DHeight, 16384},
      {cudaDevAttrMaxTexture3DDepth, 16384},
      {cudaDevAttrMaxTexture3DWidthAlt, 8192},
      {cudaDevAttrMaxTexture3DHeightAlt, 8192},
      {cudaDevAttrMaxTexture3DDepthAlt, 32768},
      {cudaDevAttrMaxTextureCubemapWidth, 32768},
      {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
      {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
      {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
      {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
      {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
      {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
      {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
      {cudaDevAttrMaxSurface1DWidth, 32768},
      {cudaDevAttrMaxSurface2DWidth, 131072},
      {cudaDevAttrMaxSurface2DHeight, 65536},
      {cudaDevAttrMaxSurface3DWidth, 16384},
      {cudaDevAttrMaxSurface3DHeight, 16384},
      {cudaDevAttrMaxSurface3DDepth, 16384},
      {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
      {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
      {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
      {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
      {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
      {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
      {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
      {cudaDevAttrSurfaceAlignment, 512, Field::wide},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrEccEnabled, 0},
      {cudaDevAttrPciBusId, 1},
      {cudaDevAttrPciDeviceId, 0},
      {cudaDevAttrPciDomainId, 0},
      {cudaDevAttrTccDriver, 0},
      {cudaDevAttrAsyncEngineCount, 3},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrMemoryClockRate, 1'215'000, Field::before_cuda_13},
      {cudaDevAttrGlobalMemoryBusWidth, 5120},
      {cudaDevAttrL2CacheSize, 40 << 20},
      {cudaDevAttrMaxPersistingL2CacheSize, 25 << 20},
      {cudaDevAttrMaxThreadsPerMultiProcessor, own.threads_per_multiprocessor},
      {cudaDevAttrStreamPrioritiesSupported, 1},
      {cudaDevAttrGlobalL1CacheSupported, 1},
      {cudaDevAttrLocalL1CacheSupported, 1},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, own.shared_per_multiprocessor, Field::wide},
      {cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrIsMultiGpuBoard, 0},
      {cudaDevAttrMultiGpuBoardGroupID, 0},
      {cudaDevAttrHostNativeAtomicSupported, 0},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2, Field::before_cuda_13},
      {cudaDevAttrPageableMemoryAccess, 0},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrComputePreemptionSupported, 1},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cooperative_multi_device_launch, 0, Field::before_cuda_13},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, own.shared_per_block_opted_in, Field::wide},
      {cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0},
      {cudaDevAttrDirectManagedMemAccessFromHost, 0},
      {cudaDevAttrMaxBlocksPerMultiprocessor, own.blocks_per_multiprocessor},
      {cudaDevAttrMaxAccessPolicyWindowSize, 128 << 20},
      {cudaDevAttrReservedSharedMemoryPerBlock, own.shared_reserved_per_block, Field::wide},
      {cudaDevAttrHostRegisterSupported, 1},
      {cudaDevAttrSparseCudaArraySupported, 0},
      {cudaDevAttrHostRegisterReadOnlySupported, 1},
      {cudaDevAttrTimelineSemaphoreInteropSupported, 0},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {static_cast<cudaDeviceAttr>(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED), 1},
      {cudaDevAttrGPUDirectRDMASupported, 0},
      {cudaDevAttrGPUDirectRDMAFlushWritesOptions, 0},
      {cudaDevAttrGPUDirectRDMAWritesOrdering, 0},
      {cudaDevAttrMemoryPoolSupportedHandleTypes, 0},
      {cudaDevAttrDeferredMappingCudaArraySupported, 0},
      {cudaDevAttrIpcEventSupport, 0},
      {cudaDevAttrClusterLaunch, own.has_clusters() ? 1 : 0},
  });
}

// A real GPU gives its own numbers, but for the features that we lack and the capability that kernels were built for.
int value_of(const Row& row, const Device& device, int index) {
  const bool is_ours =
      row.value == 0 || row.id == cudaDevAttrComputeCapabilityMajor || row.id == cudaDevAttrComputeCapabilityMinor;
  const int value = is_ours ? row.value : device.real_attribute(row.id).value_or(row.value);
  return value + (row.id == cudaDevAttrPciBusId ? index : 0);
}

}  // namespace

std::optional<int> attribute(const Device& device, int id, int index) {
  if (id < 1 || id >= attribute_count) return std::nullopt;
  if (id == tensor_maps_supported) id = cudaDevAttrClusterLaunch;
  const auto rows = rows_for(device.traits().architecture);
  const auto* row = std::ranges::find(rows, id, &Row::id);
  return row != rows.end() ? value_of(*row, device, index) : 0;
}

size_t size_of_properties(int cuda_major_version) { return cuda_major_version < 13 ? 1032 : 1008; }
static_assert(sizeof(cudaDeviceProp) == (CUDART_VERSION < 13000 ? 1032 : 1008));

void write_properties(void* properties, int cuda_major_version, const Device& device, int index, uint64_t memory) {
  auto* bytes = static_cast<std::byte*>(std::memset(properties, 0, size_of_properties(cuda_major_version)));
  const std::string& name = device.traits().name;
  std::memcpy(bytes, name.data(), name.size());
  bytes[offsetof(cudaDeviceProp, uuid)] = static_cast<std::byte>(index + 1);

  size_t offset = offsetof(cudaDeviceProp, totalGlobalMem);
  const auto put = [&](auto value) {
    offset = (offset + sizeof value - 1) / sizeof value * sizeof value;
    std::memcpy(bytes + offset, &value, sizeof value);
    offset += sizeof value;
  };
  put(memory);
  for (const Row& row : rows_for(device.traits().architecture)) {
    if (row.field == Field::wide) {
      put(static_cast<size_t>(value_of(row, device, index)));
    } else if (row.field == Field::plain || cuda_major_version < 13) {
      put(value_of(row, device, index));
    }
  }
}

}  // namespace warpgrind::cudart::presented
