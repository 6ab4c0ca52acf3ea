#include "checks/api/checks.h"
#include "checks/wording.h"
#include "memory/address_space.h"

namespace warpgrind::checks {

std::optional<Finding> check_points_somewhere(const ApiCall& call, const Operand& operand) {
  if (operand.allocation || operand.is_pageable) return std::nullopt;
  const Address address = operand.box.begin;
  const std::string_view diagnosis = diagnose_wild_address(address);
  Finding finding = finding_at(Kind::invalid_pointer, call);
  finding.message = compose("`{}` is given a {} pointer that {}", call.name, operand.role, diagnosis);
  finding.label = compose("the {} {}", operand.role, diagnosis);
  if (const Allocation* nearest = AddressSpace::instance().nearest(address)) {
    finding.notes.push_back(compose("it lies {} bytes from the start of {}",
                                    static_cast<int64_t>(address - nearest->base), phrase_for(*nearest, finding)));
    finding.help = "check the offset that is added to the pointer: it counts elements, not bytes, and may have wrapped";
  } else if (diagnosis == null_diagnosis) {
    finding.help =
        "allocate it first and check that this succeeds; a function that allocates for its caller must return the "
        "pointer or take it by reference";
  } else {
    finding.help = "declaring a pointer allocates nothing: call `cudaMalloc(&pointer, bytes)` before this";
  }
  return finding;
}

std::optional<Finding> check_reachable_from_device(const ApiCall& call, const Operand& operand, Kind kind) {
  if (!operand.is_pageable) return std::nullopt;
  Finding finding = finding_at(kind, call);
  finding.message = compose("`{}` runs on the device, but its {} is {}", call.name, operand.role,
                            phrase_for(host::object_near(operand.box.begin), finding));
  finding.label = compose("the {} is ordinary host memory", operand.role);
  finding.help = "pass a pointer from `cudaMalloc`; that of a `__device__` variable comes from `cudaGetSymbolAddress`";
  return finding;
}

std::optional<Finding> check_not_device_heap(const ApiCall& call, const Operand& operand) {
  if (!operand.allocation || operand.allocation->kind != MemoryKind::heap) return std::nullopt;
  Finding finding = finding_at(Kind::invalid_pointer, call);
  finding.message = compose("`{}` cannot reach {}", call.name, phrase_for(*operand.allocation, finding));
  finding.label = compose("the {} comes from `malloc` or `new` in a kernel", operand.role);
  finding.help = "only kernels may use such memory: let one copy the data to or from a buffer of `cudaMalloc`";
  return finding;
}

Finding inaccessible_host_memory(const ApiCall& call, const host::Crash& crash) {
  Finding finding = finding_at(Kind::invalid_pointer, call);
  finding.message = compose("`{}` {} host memory that is {}, and the program crashes", call.name,
                            reads_or_writes(crash.is_write), crash.is_write ? "read-only" : "inaccessible");
  if (crash.is_write) finding.help = "string literals and `const` globals cannot be written: copy into an array";
  return finding;
}

Finding missing_peer_access(const Launch& launch, const MemoryUse& use) {
  Finding finding{.kind = Kind::invalid_pointer, .stack = stack_of(use.site)};
  const int owner = use.allocation->device;
  finding.message = compose("a kernel on device {} {} {}, which lives on device {}", launch.device,
                            reads_or_writes(use.is_write), phrase_for(*use.allocation, finding), owner);
  add_launch_place(launch, finding);
  finding.help =
      compose("call `cudaSetDevice({0})` before the launch, or `cudaDeviceEnablePeerAccess({0}, 0)` on device {1}",
              owner, launch.device);
  return finding;
}

}  // namespace warpgrind::checks
