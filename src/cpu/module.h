#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "cpu/base/options.h"
#include "cpu/lower/lowering.h"
#include "model/device.h"

namespace warpgrind::cpu {

class Module;

struct CpuKernel : Kernel {
  Module* module = nullptr;
  uint32_t function = 0;
  std::unique_ptr<Program> program;  // Made at the first launch.
};

class Module final : public LoadedModule, public LinkedModule {
 public:
  // With a `lender`, which must outlive it, it uses that module's variables and addresses of functions.
  Module(ptx::Module source, const Options& options, LoadedModule* lender = nullptr);

  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() override;

  std::shared_ptr<const Kernel> kernel(std::string_view name) override;
  Allocation* variable(std::string_view name) override;
  Address address_of_function(std::string_view name) const override;
  void reset_variables() override;

  const Program& program_of(const CpuKernel& kernel);

  std::optional<Address> address_of(std::string_view name) const override;

 private:
  Options options_;
  LoadedModule* lender_;
  std::unordered_map<std::string_view, std::shared_ptr<Allocation>> allocations_;
  std::mutex mutex_;
  std::unordered_map<uint32_t, std::unique_ptr<CpuKernel>> kernels_;
};

}  // namespace warpgrind::cpu
