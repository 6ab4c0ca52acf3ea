#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "cpu/device.h"
#include "cpu/machine/program.h"
#include "model/device.h"

namespace warpgrind::cpu {

class Module;

struct CpuKernel : Kernel {
  Module* module = nullptr;
  uint32_t function = 0;
  std::unique_ptr<Program> program;  // Made at the first launch.
};

class Module final : public LoadedModule {
 public:
  Module(ptx::Module source, const Options& options);

  const Kernel* kernel(std::string_view name) override;
  Allocation* variable(std::string_view name) override;
  void reset_variables() override;

  const Program& program_of(const CpuKernel& kernel);

  const ptx::Module& source() const { return source_; }
  std::optional<uint32_t> function_index(std::string_view name) const;
  const ptx::Variable* declaration(std::string_view name) const;
  // Of a function, or of a variable in global or constant memory.
  std::optional<Address> address_of(std::string_view name) const;
  // The functions that an indirect call may reach.
  const std::vector<uint32_t>& address_taken_functions();

 private:
  std::unique_ptr<CpuKernel> describe_kernel(uint32_t function);
  uint32_t static_shared_bytes(uint32_t kernel);
  void initialize(const ptx::Variable& variable, Allocation& allocation) const;

  ptx::Module source_;
  Options options_;
  std::unordered_map<std::string_view, uint32_t> functions_;
  std::unordered_map<std::string_view, const ptx::Variable*> declarations_;
  std::unordered_map<std::string_view, std::shared_ptr<Allocation>> allocations_;
  std::mutex mutex_;
  std::unordered_map<uint32_t, std::unique_ptr<CpuKernel>> kernels_;
  std::optional<std::vector<uint32_t>> address_taken_;
};

MemoryObject describe_variable(const ptx::Variable& variable, MemoryKind kind);

}  // namespace warpgrind::cpu
