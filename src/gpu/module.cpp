#include "gpu/module.h"

#include <array>
#include <utility>

#include "model/library_code.h"

namespace warpgrind::gpu {

Module::Module(ptx::Module source, uint32_t number, Memory& memory, Probes& probes, InitialValues& initial_values)
    : Declarations(std::move(source)),
      surroundings{*this, number, memory.table(), [this](std::string_view name) { return address_of(name); }, probes},
      memory_(memory) {
  for (const ptx::Variable& variable : this->source().variables) {
    const std::optional<MemoryObject> description = describe_module_variable(variable);
    if (!description) continue;
    std::shared_ptr<Allocation> allocation = memory.allocate(*description);
    if (!allocation) throw std::bad_alloc();
    initial_values[allocation->base] = variable.initial_bytes;
    variables_.emplace(variable.name, std::move(allocation));
  }
  reset_variables();
}

void Module::reset_variables() {
  for (const auto& [name, allocation] : variables_) {
    const ptx::Variable& source = *declaration(name);
    std::vector<std::byte> bytes(std::min<uint64_t>(source.initial_bytes.size(), allocation->size));
    write_initial_value(source, bytes, [this](std::string_view symbol) { return address_of(symbol); });
    if (bytes.size() < allocation->size)
      memory_.fill_box({allocation->base, allocation->size}, std::array{std::byte{0}});
    if (!bytes.empty()) {
      memory_.copy_box({allocation->base, bytes.size()}, {reinterpret_cast<Address>(bytes.data()), bytes.size()});
    }
  }
}

Address Module::address_of(std::string_view name) {
  if (const Allocation* allocation = variable(name)) return allocation->base;
  return function_index(name) ? address_of_function(name) : 0;
}

Allocation* Module::variable(std::string_view name) {
  const auto entry = variables_.find(name);
  return entry == variables_.end() ? nullptr : entry->second.get();
}

std::shared_ptr<const Kernel> Module::kernel(std::string_view name) {
  const auto index = kernel_index(name);
  if (!index) return nullptr;
  return {shared_from_this(), &kernels_.try_emplace(*index, describe_kernel(*index), *this, *index).first->second};
}

void Module::take_samples() {
  if (!std::exchange(wants_samples_, true)) has_compiled_own_ = false;
}

void Module::compile_own_kernels() {
  constexpr size_t most = 32;
  if (std::exchange(has_compiled_own_, true)) return;
  size_t count = 0;
  for (const ptx::Function& function : source().functions) {
    const Kernel* own = kernel(function.name).get();
    if (own == nullptr || is_library_kernel(*own)) continue;
    if (++count > most) return;
    try {
      static_cast<const GpuKernel*>(own)->function_for({});
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): it is reported if the kernel is launched
    }
  }
}

}  // namespace warpgrind::gpu
