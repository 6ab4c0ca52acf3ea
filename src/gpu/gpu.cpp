#include "gpu/gpu.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "gpu/driver.h"
#include "gpu/execution.h"
#include "gpu/machine_code.h"
#include "gpu/messages.h"

namespace warpgrind::gpu {
namespace {

int attribute_of(CUdevice device, int id) {
  int value = 0;
  const auto attribute = static_cast<CUdevice_attribute>(id);
  return WARPGRIND_TRY_DRIVER(cuDeviceGetAttribute, &value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

CUdevice open_fit_gpu(const Architecture& needed) {
  const CUdevice device = driver::open();
  const int major = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if ((10 * major) + minor < static_cast<int>(needed.number)) {
    throw std::runtime_error(fmt::format("`--device gpu` needs a GPU of compute capability {} or later, not {}.{}",
                                         needed.capability(), major, minor));
  }
  return device;
}

std::string name_of(CUdevice device) {
  std::array<char, 256> text{};
  WARPGRIND_DRIVER(cuDeviceGetName, text.data(), text.size() - 1, device);
  return text.data();
}

// The number stays. A program that saw a higher one might choose a kernel that was compiled empty.
Architecture with_sizes_of(CUdevice device, Architecture own) {
  own.multiprocessors = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  own.threads_per_multiprocessor = attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  own.blocks_per_multiprocessor = attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  own.shared_per_multiprocessor = attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  own.shared_per_block_opted_in = attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  return own;
}

}  // namespace

Gpu::Gpu(KernelWatcher& watcher, const Architecture& compiled_for, bool has_libraries, SkipCheck skip_check,
         Batch::OnCount on_unawaited)
    : watcher_(watcher),
      skip_check_(std::move(skip_check)),
      device_(open_fit_gpu(compiled_for)),
      memory_(device_, [this] { batch_.finish(); }),
      batch_(*this, std::move(on_unawaited)) {
  // Before the program can take all memory.
  idle_channels_.push_back(take_channel());
  traits_ = {.name = name_of(device_),
             .architecture = with_sizes_of(device_, compiled_for),
             .memory_bytes = memory_.free_bytes(),
             .is_hardware = true,
             .keeps_bytes_on_host = false,
             .has_exact_footprints = false,
             .has_libraries = has_libraries};

  if (has_libraries) skip_check_("calls of NVIDIA's libraries");
}

std::shared_ptr<LoadedModule> Gpu::load(ptx::Module source) {
  if (!source.debug) skip_check_("accesses that the optimiser removed");
  modules_.push_back(std::make_shared<Module>(std::move(source), modules_.size(), memory_, probes_, initial_values_));
  if (wants_samples_) modules_.back()->take_samples();
  return modules_.back();
}

std::shared_ptr<LoadedModule> Gpu::load_machine_code(const void* container) { return MachineModule::load(container); }

void Gpu::take_samples() {
  wants_samples_ = true;
  for (const auto& module : modules_) module->take_samples();
}

std::unique_ptr<Execution> Gpu::start(Launch launch) {
  if (std::unique_ptr<Execution> sent = batch_.take(launch)) return sent;
  batch_.finish();
  return std::make_unique<GpuExecution>(*this, std::move(launch));
}

Allocation* Gpu::destroy_texture(TextureHandle handle) {
  textures_.destroy(handle);
  return nullptr;
}

void Gpu::encode(const TensorMap& map, std::span<std::byte, TensorMap::bytes> bytes) {
  tensor_maps_.encode(map, bytes);
}

TensorMap Gpu::decode(std::span<const std::byte, TensorMap::bytes> bytes) const { return tensor_maps_.decode(bytes); }

std::optional<int> Gpu::real_attribute(int id) const { return attribute_of(device_, id); }

std::optional<uint32_t> Gpu::real_occupancy(const Kernel& kernel, uint32_t threads,
                                            uint32_t dynamic_shared_bytes) const {
  constexpr uint64_t plenty = 64;
  CUfunction function = nullptr;
  if (kernel.machine_code) {
    function = static_cast<const MachineKernel&>(kernel).function_for(dynamic_shared_bytes);
  } else {
    const auto& own = static_cast<const GpuKernel&>(kernel);
    own.make_room(traits_.architecture, dynamic_shared_bytes, 1);
    function = own.function_for({threads, dynamic_shared_bytes}, plenty);
  }
  int blocks = 0;
  WARPGRIND_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, threads, dynamic_shared_bytes);
  return blocks;
}

// A kernel of ours that is still running may be waiting for the host. The legacy stream waits for all others but ours.
void Gpu::wait_for_libraries() {
  // A wait would spoil a capture.
  if (!traits_.has_libraries || memory_.is_lost() || captures_ != 0) return;
  const CUresult result = memory_.is_idle() ? WARPGRIND_TRY_DRIVER(cuCtxSynchronize)
                                            : WARPGRIND_TRY_DRIVER(cuStreamSynchronize, CU_STREAM_LEGACY);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED) return;
  throw std::runtime_error(fmt::format(
      "the GPU stopped a kernel of one of NVIDIA's libraries ({}); `--device cpu` checks what cuBLAS is given",
      driver::describe(result)));
}

uintptr_t Gpu::create_stream_for_libraries() {
  if (!traits_.has_libraries) return 0;
  CUstream stream = nullptr;
  WARPGRIND_DRIVER(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
  return *library_streams_.insert(reinterpret_cast<uintptr_t>(stream)).first;
}

bool Gpu::begin_capture_of_libraries(uintptr_t stream) noexcept {
  const bool has_begun = library_streams_.contains(stream) &&
                         WARPGRIND_TRY_DRIVER(cuStreamBeginCapture, reinterpret_cast<CUstream>(stream),
                                              CU_STREAM_CAPTURE_MODE_RELAXED) == CUDA_SUCCESS;
  captures_ += has_begun ? 1 : 0;
  return has_begun;
}

std::function<void()> Gpu::end_capture_of_libraries(uintptr_t stream) {
  --captures_;
  CUgraph graph = nullptr;
  size_t nodes = 0;
  CUgraphExec runnable = nullptr;
  WARPGRIND_DRIVER(cuStreamEndCapture, reinterpret_cast<CUstream>(stream), &graph);
  WARPGRIND_DRIVER(cuGraphGetNodes, graph, nullptr, &nodes);
  if (nodes != 0) WARPGRIND_DRIVER(cuGraphInstantiateWithFlags, &runnable, graph, 0);
  WARPGRIND_DRIVER(cuGraphDestroy, graph);
  if (nodes == 0) return nullptr;
  const std::shared_ptr<CUgraphExec_st> work(runnable,
                                             [](CUgraphExec done) { WARPGRIND_TRY_DRIVER(cuGraphExecDestroy, done); });
  return [this, work] {
    std::unique_ptr<Channel> channel = take_channel();
    WARPGRIND_DRIVER(cuGraphLaunch, work.get(), channel->stream());
    WARPGRIND_DRIVER(cuStreamSynchronize, channel->stream());
    idle_channels_.push_back(std::move(channel));
  };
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
  memory_.fill_box({map->base, map->size}, std::array{std::byte{0}});
  heap_ = {.heap_map = map->base, .heap_mask = map->size - heap_granule, .heap_bytes = bytes};
}

std::shared_ptr<Allocation> Gpu::heap_block_at(Address address) {
  if (heap_.heap_map == 0 || memory_.is_lost()) return nullptr;
  HeapGranule granule;
  memory_.copy_box({reinterpret_cast<Address>(&granule), sizeof granule},
                   {heap_.heap_map + (address & heap_.heap_mask), sizeof granule});
  if (address - granule.base >= granule.size) return nullptr;
  auto block = std::make_shared<Allocation>();
  describe(granule, probes_, *block);
  block->definedness.stop_tracking();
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
