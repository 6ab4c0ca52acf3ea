// A module on the GPU. Its variables are ordinary allocations, and each kernel is compiled when it is first needed.
#pragma once

#include <map>
#include <memory>

#include "gpu/instrument/instrument.h"
#include "gpu/kernel.h"
#include "gpu/memory.h"
#include "gpu/messages.h"
#include "model/device.h"

namespace warpgrind::gpu {

class Module final : public LoadedModule, public Declarations {
 public:
  Module(ptx::Module source, uint32_t number, Memory& memory, Probes& probes, InitialValues& initial_values);

  std::shared_ptr<const Kernel> kernel(std::string_view name) override;
  Allocation* variable(std::string_view name) override;
  Address address_of_function(std::string_view name) const override {
    return gpu::address_of_function(surroundings, name);
  }
  void reset_variables() override;

  // Loading a kernel waits for all that are running, so one that may wait for another has the others loaded first.
  void compile_own_kernels();

  // Has its kernels compiled anew, once.
  void take_samples();
  bool wants_samples() const { return wants_samples_; }

  const Surroundings surroundings;

 private:
  Address address_of(std::string_view name);

  Memory& memory_;
  std::map<std::string_view, std::shared_ptr<Allocation>> variables_;
  std::map<uint32_t, GpuKernel> kernels_;
  bool wants_samples_ = false;
  bool has_compiled_own_ = false;
};

}  // namespace warpgrind::gpu
