#include "gpu/gpu.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "gpu/driver.h"
#include "gpu/execution.h"
#include "gpu/messages.h"

namespace warpgrind::gpu {
namespace {

int attribute_of(CUdevice device, int id) {
  int value = 0;
  const auto attribute = static_cast<CUdevice_attribute>(id);
  return WARPGRIND_TRY_DRIVER(cuDeviceGetAttribute, &value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

CUdevice open_fit_gpu() {
  const CUdevice device = driver::open();
  const int major = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  if (major < 8) {
    throw std::runtime_error(fmt::format("`--device gpu` needs a GPU of compute capability 8.0 or later, not {}.{}",
                                         major, attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
  }
  return device;
}

}  // namespace

Gpu::Gpu(KernelWatcher& watcher, bool has_libraries)
    : watcher_(watcher),
      has_libraries_(has_libraries),
      device_(open_fit_gpu()),
      memory_(device_),
      multiprocessors_(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) {
  // Before the program can take all memory.
  idle_channels_.push_back(take_channel());
}

LoadedModule& Gpu::load(ptx::Module source) {
  modules_.push_back(std::make_unique<Module>(std::move(source), modules_.size(), memory_, probes_, initial_values_));
  if (wants_samples_) modules_.back()->take_samples();
  return *modules_.back();
}

void Gpu::take_samples() {
  wants_samples_ = true;
  for (const auto& module : modules_) module->take_samples();
}

std::unique_ptr<Execution> Gpu::start(Launch launch) {
  return std::make_unique<GpuExecution>(*this, std::move(launch));
}

std::string Gpu::name() const {
  std::array<char, 256> text{};
  WARPGRIND_DRIVER(cuDeviceGetName, text.data(), text.size() - 1, device_);
  return text.data();
}

int Gpu::attribute(int id) const { return attribute_of(device_, id); }

uint32_t Gpu::blocks_that_fit(const Kernel& kernel, uint32_t threads, uint32_t dynamic_shared_bytes) {
  return static_cast<const GpuKernel&>(kernel).blocks_that_fit({threads, dynamic_shared_bytes});
}

// A kernel of ours that is still running may be waiting for the host. The legacy stream waits for all others but ours.
void Gpu::wait_for_libraries() {
  if (!has_libraries_ || memory_.is_lost()) return;
  const CUresult result = memory_.is_idle() ? WARPGRIND_TRY_DRIVER(cuCtxSynchronize)
                                            : WARPGRIND_TRY_DRIVER(cuStreamSynchronize, CU_STREAM_LEGACY);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED) return;
  throw std::runtime_error(fmt::format(
      "the GPU stopped a kernel of one of NVIDIA's libraries ({}); `--device cpu` checks what cuBLAS is given",
      driver::describe(result)));
}

uintptr_t Gpu::create_stream() {
  CUstream stream = nullptr;
  WARPGRIND_DRIVER(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
  return reinterpret_cast<uintptr_t>(stream);
}

std::unique_ptr<Channel> Gpu::take_channel() {
  if (idle_channels_.empty()) return std::make_unique<Channel>(memory_);
  std::unique_ptr<Channel> channel = std::move(idle_channels_.back());
  idle_channels_.pop_back();
  return channel;
}

// As in CUDA, the first kernel that may allocate fixes the size. Our blocks have margins, so the real heap is larger.
void Gpu::make_heap(uint64_t bytes) {
  if (heap_.heap_map != 0) return;
  WARPGRIND_DRIVER(cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, 2 * bytes);
  size_t real_bytes = 0;
  WARPGRIND_DRIVER(cuCtxGetLimit, &real_bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
  const std::shared_ptr<Allocation> map = memory_.allocate({.size = std::bit_ceil(real_bytes)});
  if (!map) throw std::bad_alloc();
  memory_.fill({map->base, map->size}, std::array{std::byte{0}});
  heap_ = {.heap_map = map->base, .heap_mask = map->size - heap_granule, .heap_bytes = bytes};
}

std::shared_ptr<Allocation> Gpu::heap_block_at(Address address) {
  if (heap_.heap_map == 0 || memory_.is_lost()) return nullptr;
  HeapGranule granule;
  memory_.copy({reinterpret_cast<Address>(&granule), sizeof granule},
               {heap_.heap_map + (address & heap_.heap_mask), sizeof granule});
  if (address - granule.base >= granule.size) return nullptr;
  auto block = std::make_shared<Allocation>();
  describe(granule, probes_, *block);
  return block;
}

// Our frames are larger than the program's own, so take as much more as there is room for.
void Gpu::make_stack(uint64_t bytes) {
  if (bytes <= stack_bytes_) return;
  stack_bytes_ = bytes;
  for (const uint64_t factor : {4, 2, 1}) {
    if (WARPGRIND_TRY_DRIVER(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, factor * bytes) == CUDA_SUCCESS) return;
  }
}

}  // namespace warpgrind::gpu
