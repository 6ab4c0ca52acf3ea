// The device that runs instrumented kernels on a real GPU. docs/gpu.md says what it checks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu/channel.h"
#include "gpu/memory.h"
#include "gpu/module.h"
#include "gpu/textures.h"
#include "model/device.h"
#include "model/events.h"

namespace warpgrind::gpu {

// For one thread at a time.
class Gpu final : public Device {
 public:
  // `has_libraries`: NVIDIA's own, such as cuBLAS, put work on the GPU behind our back. Throws std::runtime_error
  // where the driver or a fit GPU is missing.
  Gpu(KernelWatcher& watcher, bool has_libraries);

  LoadedModule& load(ptx::Module source) override;
  std::unique_ptr<Execution> start(Launch launch) override;

  Memory& memory() { return memory_; }
  Textures& textures() { return textures_; }
  std::string name() const;
  // By `cudaDeviceAttr`; 0 for one that the driver does not know.
  int attribute(int id) const;
  // Of the instrumented kernel, on one multiprocessor.
  static uint32_t blocks_that_fit(const Kernel& kernel, uint32_t threads, uint32_t dynamic_shared_bytes);

  // From now on, launches have footprints: a few of the bytes that they touched through their arguments.
  void take_samples();

  // A description of the block of the device heap that holds `address`, or null.
  std::shared_ptr<Allocation> heap_block_at(Address address);

  bool has_libraries() const { return has_libraries_; }
  void wait_for_libraries();
  // A handle that the libraries accept. It is never reused.
  static uintptr_t create_stream();

 private:
  friend class GpuExecution;

  std::unique_ptr<Channel> take_channel();
  void make_heap(uint64_t bytes);
  void make_stack(uint64_t bytes);

  KernelWatcher& watcher_;
  const bool has_libraries_;
  const CUdevice device_;
  Memory memory_;
  Textures textures_{memory_};
  const uint32_t multiprocessors_;
  Probes probes_;
  InitialValues initial_values_;
  std::vector<std::unique_ptr<Module>> modules_;
  std::vector<std::unique_ptr<Channel>> idle_channels_;
  Context heap_;
  uint64_t stack_bytes_ = 0;
  bool wants_samples_ = false;
};

}  // namespace warpgrind::gpu
