// What the Python code in `python/` calls besides CUDA itself. `python/warpgrind_hooks/runtime.py` is the other end.
#include <algorithm>
#include <cstring>
#include <span>

#include "api/cudart/serve.h"
#include "checks/wording.h"
#include "core/kernel_task.h"
#include "core/operator_task.h"
#include "host/python.h"
#include "memory/address_space.h"

namespace warpgrind::python {
namespace {

using core::Call;

// The bytes of one array: a run of `length` at each of `count` offsets from `address`.
struct Runs {
  Address address;
  const int64_t* offsets;
  uint64_t count;
  uint64_t length;
  uint64_t is_written;
  Address on_host;  // Where the host has found the first run; 0 where the operator has run on a GPU.
};

Allocation& allocation_holding(Call& call, Address address, uint64_t size) {
  Allocation* allocation = AddressSpace::instance().find(address);
  call.require(allocation != nullptr && !allocation->freed && address - allocation->base <= allocation->size &&
                   size <= allocation->size - (address - allocation->base),
               "is given an array that lies outside device memory");
  return *allocation;
}

MemoryUse use_of(Call& call, const Runs& runs) {
  const std::span offsets(runs.offsets, runs.count);
  const uint64_t size = std::ranges::max(offsets) + runs.length;
  Allocation& allocation = allocation_holding(call, runs.address, size);
  const uint64_t start = runs.address - allocation.base;
  const auto bytes = std::make_shared<ByteSet>();
  if (runs.is_written != 0 && runs.on_host != 0 && !call.context.machine->traits().keeps_bytes_on_host) {
    // The bytes between the runs go back as they came.
    call.context.ledger.storage().copy({{runs.address, size}, allocation.shared_from_this()},
                                       {{runs.on_host, size}, nullptr, true});
  }
  for (const uint64_t offset : offsets) {
    const ByteRange run{start + offset, start + offset + runs.length};
    if (runs.count > 1) bytes->add(run);
    if (runs.is_written != 0) allocation.definedness.define(run);
  }
  allocation.definedness.extend_prefix();
  return {allocation.shared_from_this(), {start, start + size}, runs.count > 1 ? bytes : nullptr, runs.is_written != 0};
}

// Names must live as long as the process.
std::string_view lasting(const char* name) { return intern_site({.function = name})->function; }

}  // namespace

WARPGRIND_API void warpgrind_python_stop() { host::python::stop(); }

WARPGRIND_API int warpgrind_python_architecture() { return static_cast<int>(api::architecture().number); }

// For a framework that cannot be hooked, and for what it asks that is not modelled.
WARPGRIND_API void warpgrind_python_unsupported(const char* message, const char* help) {
  api::process_log().report(
      {.kind = Kind::unsupported, .message = message, .stack = checks::stack_of(host::python::stack()), .help = help});
}

// The errors since the last time, a line each. The text lasts until the next call.
WARPGRIND_API const char* warpgrind_python_take_errors() {
  static auto& text = *new std::string;
  return (text = api::process_log().take_errors()).c_str();
}

WARPGRIND_API void warpgrind_python_describe_launch(const char* arguments) {
  core::next_script_arguments() = arguments;
}

// `sort` is an `ElementType::Class`.
WARPGRIND_API cudaError_t warpgrind_python_describe_array(Address address, uint8_t sort, uint32_t size) {
  return cudart::serve([&](Call& /*call*/) {
    if (Allocation* allocation = AddressSpace::instance().find(address))
      allocation->source.type = {static_cast<ElementType::Class>(sort), size};
  });
}

// Where the host finds these bytes, and whether they all hold a value. A GPU's give null, unless `*data` has room for a
// copy.
WARPGRIND_API cudaError_t warpgrind_python_locate(Address address, uint64_t size, void** data, int* is_set) {
  return cudart::serve(
      [&](Call& call) {
        Allocation& allocation = allocation_holding(call, address, size);
        const ByteRange range{address - allocation.base, address - allocation.base + size};
        if (call.context.machine->traits().keeps_bytes_on_host) {
          notice_host_writes(allocation, range);
          *data = allocation.data + range.begin;
        } else if (*data != nullptr) {
          call.context.ledger.storage().copy({{address_of(*data), size}, nullptr, true},
                                             {{address, size}, allocation.shared_from_this()});
        } else if (!call.context.ledger.storage().accepts_wrong_results_in(allocation)) {
          *is_set = 1;  // What comes of unset bytes could not be remembered.
          return;
        }
        *is_set = allocation.definedness.is_defined(range) ? 1 : 0;
      },
      "the framework");
}

// Sets a flag for each unset byte. Gives in `origin` why the first is unset.
WARPGRIND_API cudaError_t warpgrind_python_find_unset(Address address, uint64_t size, uint8_t* flags,
                                                      uint32_t* origin) {
  return cudart::serve([&](Call& call) {
    const Allocation& allocation = allocation_holding(call, address, size);
    const uint64_t start = address - allocation.base;
    OriginId first = poison;
    allocation.definedness.for_each_undefined({start, start + size}, [&](ByteRange hole, OriginId why) {
      std::fill_n(flags + (hole.begin - start), hole.size(), 1);
      if (first == poison) first = why;
    });
    *origin = first != never_written ? first
                                     : intern_origin({.cause = Origin::Cause::unwritten_memory,
                                                      .object = std::make_shared<const MemoryObject>(allocation)});
  });
}

WARPGRIND_API cudaError_t warpgrind_python_mark_unset(Address address, uint64_t size, const uint8_t* flags,
                                                      uint32_t origin) {
  return cudart::serve([&](Call& call) {
    Allocation& allocation = allocation_holding(call, address, size);
    const uint64_t start = address - allocation.base;
    if (!call.context.ledger.storage().accepts_wrong_results_in(allocation)) return;
    for (const uint8_t* at = flags; (at = std::find(at, flags + size, 1)) != flags + size;) {
      const uint8_t* end = std::find(at, flags + size, 0);
      allocation.definedness.undefine({start + (at - flags), start + (end - flags)}, static_cast<OriginId>(origin));
      at = end;
    }
  });
}

WARPGRIND_API cudaError_t warpgrind_python_operator(const char* name, cudaStream_t handle, const Runs* arrays,
                                                    size_t count, int ran_on_host) {
  const HostStack stack = host::python::is_running() ? host::python::stack() : HostStack();
  return cudart::serve(
      [&](Call& call) {
        call.use_stack(stack);
        const std::shared_ptr<core::Stream> stream = cudart::stream_at(call, handle);
        if (stream->capture) call.unsupported("in a capture");
        std::vector<MemoryUse> uses;
        for (const Runs& runs : std::span(arrays, count)) uses.push_back(use_of(call, runs));
        std::ranges::stable_sort(uses, {},
                                 [](const MemoryUse& use) { return std::pair(use.allocation, use.is_write); });
        if (ran_on_host != 0) call.context.log.note({GapReason::operator_on_host});
        core::enqueue(call, *stream, std::make_shared<core::OperatorTask>(call, std::move(uses)));
      },
      lasting(name));
}

}  // namespace warpgrind::python
