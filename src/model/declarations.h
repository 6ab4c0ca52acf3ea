// What every device needs to know of a module before it runs anything.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "memory/allocation.h"
#include "model/launch.h"
#include "ptx/module.h"

namespace warpgrind {

inline constexpr std::string_view device_launch_name = "__cudaCDP2LaunchDeviceV2";

class Declarations {
 public:
  explicit Declarations(ptx::Module source);
  Declarations(const Declarations&) = delete;
  Declarations& operator=(const Declarations&) = delete;

  const ptx::Module& source() const { return source_; }
  // It was made for compute capability 9.0 or later.
  bool may_have_clusters() const { return source_.target.starts_with("sm_9") || source_.target.starts_with("sm_1"); }
  std::optional<uint32_t> function_index(std::string_view name) const;
  // Only for a kernel that has a body.
  std::optional<uint32_t> kernel_index(std::string_view name) const;
  // Whether a call's callee is named, and has no body here.
  bool is_external(const ptx::Operand& callee) const;
  const ptx::Variable* declaration(std::string_view name) const;
  // The functions that an indirect call may reach.
  const std::vector<uint32_t>& address_taken_functions() const;
  // These functions, and all that they call directly or through others.
  std::vector<uint32_t> reachable_from(std::vector<uint32_t> functions) const;
  bool may_call(uint32_t function, std::string_view callee) const;
  // The kernel itself, and those that it or they may launch; none where it launches nothing.
  std::vector<uint32_t> kernels_launched_by(uint32_t kernel) const;
  Kernel describe_kernel(uint32_t index) const;

 private:
  uint32_t static_shared_bytes(uint32_t kernel) const;

  ptx::Module source_;
  std::unordered_map<std::string_view, uint32_t> functions_;
  std::unordered_map<std::string_view, const ptx::Variable*> declarations_;
  mutable std::optional<std::vector<uint32_t>> address_taken_;
};

MemoryObject describe_variable(const ptx::Variable& variable, MemoryKind kind);
// Nothing for a variable that has no memory of its own in the module: a shared or external one.
std::optional<MemoryObject> describe_module_variable(const ptx::Variable& variable);
// `bytes` has the variable's size.
void write_initial_value(const ptx::Variable& variable, std::span<std::byte> bytes,
                         const std::function<Address(std::string_view)>& address_of);

}  // namespace warpgrind
