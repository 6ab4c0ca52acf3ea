#include "cpu/module.h"

#include "cpu/base/addresses.h"
#include "cpu/compile/compiler.h"
#include "memory/address_space.h"

namespace warpgrind::cpu {

Module::Module(ptx::Module source, const Options& options, LoadedModule* lender)
    : LinkedModule(std::move(source)), options_(options), lender_(lender) {
  for (const ptx::Variable& variable : this->source().variables) {
    const std::optional<MemoryObject> description = describe_module_variable(variable);
    if (!description) continue;
    std::shared_ptr<Allocation> memory = lender == nullptr ? AddressSpace::instance().allocate(*description)
                                                           : lender->variable(variable.name)->shared_from_this();
    if (!memory) throw std::bad_alloc();
    allocations_.emplace(variable.name, std::move(memory));
  }
  if (lender == nullptr) reset_variables();
}

Module::~Module() {
  if (lender_ != nullptr) return;
  for (const auto& [name, allocation] : allocations_) AddressSpace::instance().release(*allocation);
}

void Module::reset_variables() {
  for (const auto& [name, allocation] : allocations_) {
    write_initial_value(*declaration(name), {allocation->data, allocation->size},
                        [this](std::string_view symbol) { return address_of(symbol).value_or(0); });
    allocation->definedness.define({0, allocation->size});
    allocation->definedness.extend_prefix();
  }
}

Allocation* Module::variable(std::string_view name) {
  const auto entry = allocations_.find(name);
  return entry == allocations_.end() ? nullptr : entry->second.get();
}

std::optional<Address> Module::address_of(std::string_view name) const {
  if (const auto entry = allocations_.find(name); entry != allocations_.end()) return entry->second->base;
  return function_index(name) ? std::optional(address_of_function(name)) : std::nullopt;
}

// Only this machine launches kernels from device code.
Address Module::address_of_function(std::string_view name) const {
  const uint32_t index = *function_index(name);
  const bool is_lent = lender_ != nullptr && !source().functions[index].is_kernel;
  return is_lent ? lender_->address_of_function(name) : addresses::function(index);
}

std::shared_ptr<const Kernel> Module::kernel(std::string_view name) {
  const auto index = kernel_index(name);
  if (!index) return nullptr;
  const std::lock_guard lock(mutex_);
  std::unique_ptr<CpuKernel>& kernel = kernels_[*index];
  if (!kernel) kernel = std::make_unique<CpuKernel>(CpuKernel{describe_kernel(*index), this, *index});
  return {shared_from_this(), kernel.get()};
}

const Program& Module::program_of(const CpuKernel& kernel) {
  if (kernel.program) return *kernel.program;
  std::vector<const Kernel*> family;
  for (const uint32_t index : kernels_launched_by(kernel.function))
    family.push_back(this->kernel(source().functions[index].name).get());
  const std::lock_guard lock(mutex_);
  return *(kernels_.at(kernel.function)->program = compile(*this, kernel, options_, family));
}

}  // namespace warpgrind::cpu
