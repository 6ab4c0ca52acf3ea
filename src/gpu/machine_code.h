// Kernels that come with no PTX, and so run as they are.
#pragma once

#include <cuda.h>

#include <map>
#include <string>

#include "model/device.h"

namespace warpgrind::gpu {

class MachineKernel : public Kernel {
 public:
  MachineKernel(CUfunction function, std::string_view symbol);

  // Allowed so much dynamic shared memory.
  CUfunction function_for(uint32_t dynamic_shared_bytes) const;

 private:
  CUfunction function_;
  mutable uint32_t dynamic_shared_bytes_ = 0;
};

// It stays loaded. Its variables are the driver's, and the host cannot reach them.
class MachineModule final : public LoadedModule {
 public:
  // Null where the container has nothing for this GPU.
  static std::shared_ptr<MachineModule> load(const void* container);

  std::shared_ptr<const Kernel> kernel(std::string_view name) override;
  Allocation* variable(std::string_view /*name*/) override { return nullptr; }
  Address address_of_function(std::string_view /*name*/) const override { return 0; }
  void reset_variables() override {}

 private:
  CUmodule module_ = nullptr;
  std::map<CUfunction, MachineKernel> kernels_;
};

}  // namespace warpgrind::gpu
