#include <algorithm>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "memory/address_space.h"

namespace warpgrind::checks {
namespace {

std::string_view right_way_to_free(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::device:
    case MemoryKind::managed: return "free it with `cudaFree`";
    case MemoryKind::pinned: return "free it with `cudaFreeHost`";
    case MemoryKind::registered: return "call `cudaHostUnregister`, then free it the way it was allocated";
    case MemoryKind::heap: return "what device code allocates, device code must free";
    default: return "a variable lives as long as the program: remove this call";
  }
}

void explain_unknown(Finding& finding, const ApiCall& call, Address address) {
  if (AddressSpace::contains(address) || !host::is_mapped(address, 1)) {
    finding.message = compose("`{}` is given a pointer that {}", call.name, diagnose_wild_address(address));
    finding.help = "start the pointer as `nullptr`, which is safe to free";
    return;
  }
  const host::Object object = host::object_near(address);
  finding.message = compose("`{}` is given {}, which CUDA did not allocate", call.name, phrase_for(object, finding));
  finding.help = object.kind == host::Object::Kind::heap
                     ? "memory from `malloc` goes to `free`, and memory from `new` to `delete`"
                     : "pass the pointer that the allocation set, with no `&` before it";
}

}  // namespace

std::optional<Finding> check_free(const ApiCall& call, Address address, std::span<const MemoryKind> kinds) {
  const Allocation* allocation = AddressSpace::instance().find(address);
  const bool right_kind = allocation != nullptr && allocation->source.name.empty() &&
                          std::ranges::find(kinds, allocation->kind) != kinds.end();
  if (right_kind && !allocation->freed && address == allocation->base) return std::nullopt;

  Finding finding = finding_at(Kind::invalid_free, call);
  if (allocation == nullptr) {
    explain_unknown(finding, call, address);
    return finding;
  }
  const Text phrase = phrase_for(*allocation, finding);
  if (allocation->freed) {
    finding.message = compose("`{}` frees {} a second time", call.name, phrase);
    finding.label = "freed again here";
    add_free_place(*allocation, finding);
    finding.help = "give the buffer one owner: where a destructor frees it, do not free it by hand or copy the owner";
  } else if (!right_kind) {
    finding.message = compose("`{}` cannot free {}", call.name, phrase);
    finding.label = "the wrong function for this memory";
    finding.help = right_way_to_free(allocation->source.name.empty() ? allocation->kind : MemoryKind::variable);
  } else {
    finding.message = compose("`{}` is given a pointer to offset {} of {}", call.name,
                              static_cast<int64_t>(address - allocation->base), phrase);
    finding.label = "not the start of the buffer";
    finding.help = "keep the pointer that the allocation gave, and free that";
  }
  return finding;
}

Finding host_heap_misuse(std::string_view sanitizers_name, Address address, const HostStack& stack) {
  const bool is_free = sanitizers_name == "double-free" || sanitizers_name == "bad-free";
  Finding finding{.kind = is_free ? Kind::invalid_free : Kind::host_memory_error, .stack = stack_of(stack)};
  if (sanitizers_name == "out-of-memory" || sanitizers_name == "allocation-size-too-big") {
    finding.message = "host code asks `new` for more memory than there is, and the program ends";
    finding.notes.emplace_back("under warpgrind, `new` cannot throw `std::bad_alloc`; `malloc` still returns null");
    return finding;
  }
  if (!is_free) {
    finding.message = compose("host code misuses the C library: AddressSanitizer calls it `{}`", sanitizers_name);
    return finding;
  }
  const host::Object object = host::object_near(address);
  const Text phrase = phrase_for(object, finding);
  if (sanitizers_name == "double-free") {
    finding.message = compose("host code frees {} a second time", phrase);
  } else if (object.kind == host::Object::Kind::heap) {
    finding.message =
        compose("host code frees a pointer to offset {} of {}", static_cast<int64_t>(address - object.base), phrase);
    finding.help = "keep the pointer that the allocation gave, and free that";
  } else {
    finding.message = compose("host code frees {}, which is not on the heap", phrase);
  }
  return finding;
}

}  // namespace warpgrind::checks
