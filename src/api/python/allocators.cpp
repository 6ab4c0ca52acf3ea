#include "api/python/allocators.h"

#include <array>

#include "api/cudart/serve.h"
#include "host/python.h"
#include "support/own_process.h"

namespace warpgrind::python {

bool is_caching_allocator(const void* return_address) {
  return host::python::is_host() && library_holding(return_address).ends_with("/libc10_cuda.so");
}

void free_without_waiting(core::Call& call, void* pointer) {
  if (pointer == nullptr) return;
  const auto allocation =
      core::allocation_to_free(call, address_of(pointer), std::array{MemoryKind::device, MemoryKind::managed});
  call.context.machine->wait_for_libraries();
  call.context.ledger.free(*allocation, call.about().stack);
}

WARPGRIND_API cudaError_t warpgrind_python_free(void* pointer) {
  return cudart::serve([&](core::Call& call) { free_without_waiting(call, pointer); }, "cudaFree");
}

}  // namespace warpgrind::python
