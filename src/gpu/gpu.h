// The device that runs instrumented kernels on a real GPU. docs/gpu.md says what it checks.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gpu/batch.h"
#include "gpu/channel.h"
#include "gpu/memory.h"
#include "gpu/module.h"
#include "gpu/tensor_maps.h"
#include "gpu/textures.h"
#include "model/device.h"
#include "model/events.h"

namespace warpgrind::gpu {

// For one thread at a time.
class Gpu final : public Device {
 public:
  // Names a check that the GPU cannot make.
  using SkipCheck = std::function<void(std::string)>;

  // Throws std::runtime_error where the driver or a fit GPU is missing.
  Gpu(KernelWatcher& watcher, const Architecture& compiled_for, bool has_libraries, SkipCheck skip_check,
      Batch::OnCount on_unawaited);

  const Traits& traits() const override { return traits_; }
  Storage& storage() override { return memory_; }
  // Its probes are numbered among all, so a module stays loaded.
  std::shared_ptr<LoadedModule> load(ptx::Module source) override;
  std::shared_ptr<LoadedModule> load_machine_code(const void* container) override;
  std::unique_ptr<Execution> start(Launch launch) override;
  void finish_launches() override { batch_.finish(); }
  bool has_unawaited_trouble() const override { return batch_.has_unawaited_trouble(); }
  TextureHandle create_texture(Texture texture, HostStack /*created_at*/) override { return textures_.create(texture); }
  Allocation* destroy_texture(TextureHandle handle) override;

  void encode(const TensorMap& map, std::span<std::byte, TensorMap::bytes> bytes) override;
  TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const override;

  // 0 for one that the driver does not know.
  std::optional<int> real_attribute(int id) const override;
  // Of the instrumented kernel.
  std::optional<uint32_t> real_occupancy(const Kernel& kernel, uint32_t threads,
                                         uint32_t dynamic_shared_bytes) const override;
  std::shared_ptr<Allocation> heap_block_at(Address address) override;
  // The samples are a few of the bytes that a launch touched through its arguments.
  void take_samples() override;
  void wait_for_libraries() override;
  uintptr_t create_stream_for_libraries() override;
  bool begin_capture_of_libraries(uintptr_t stream) noexcept override;
  std::function<void()> end_capture_of_libraries(uintptr_t stream) override;

 private:
  friend class Batch;
  friend class GpuExecution;

  std::unique_ptr<Channel> take_channel();
  void make_heap(uint64_t bytes);
  void make_stack(uint64_t bytes);

  KernelWatcher& watcher_;
  SkipCheck skip_check_;
  const CUdevice device_;
  Memory memory_;
  Textures textures_{memory_};
  TensorMaps tensor_maps_;
  Traits traits_;
  Probes probes_;
  InitialValues initial_values_;
  std::vector<std::shared_ptr<Module>> modules_;
  std::vector<std::unique_ptr<Channel>> idle_channels_;
  Batch batch_;
  Context heap_;
  std::set<uintptr_t> library_streams_;
  uint32_t captures_ = 0;
  uint64_t stack_bytes_ = 0;
  bool wants_samples_ = false;
};

}  // namespace warpgrind::gpu
