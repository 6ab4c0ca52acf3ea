// out-of-bounds, misaligned-access, use-after-free, host-pointer-on-device, invalid-pointer and invalid-free on the
// device.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "checks/api/operand.h"
#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"
#include "model/library_code.h"

namespace warpgrind::checks {
namespace {

std::string_view access_noun(const AccessSite& access) {
  if (access.action == AccessSite::Action::update) return "atomic update of";
  return access.writes() ? "write to" : "read of";
}

// What is known about an access to a known object.
struct Scene {
  const Launch& launch;
  const Threads& threads;
  const AccessSite& access;
  const MemoryObject& object;
  Name name;
  int64_t offset;

  uint64_t stride() const { return element_size(object, access); }
  uint64_t elements() const { return object.size / stride(); }
  uint64_t index() const { return static_cast<uint64_t>(offset) / stride(); }
  Text element() const { return element_text(object, name.bare(), offset, access); }
  bool straddles() const { return offset >= 0 && static_cast<uint64_t>(offset) < object.size; }
  bool is_allocated() const { return object.source.name.empty() && object.kind != MemoryKind::local; }
  bool is_indexed_by_thread() const { return index() == threads.block * launch.block.count() + threads.first; }
};

Text help_for_dynamic_shared(const Scene& scene) {
  if (scene.object.size == 0) {
    return compose("an `extern __shared__` array gets its size from the launch: write `{}<<<grid, block, bytes>>>`",
                   scene.launch.kernel->name);
  }
  const uint64_t threads = scene.launch.block.count();
  if (scene.elements() >= threads) {
    return compose("check the index, or raise the launch's third argument from {}", counted(scene.object.size, "byte"));
  }
  return compose("the launch's third argument counts bytes, not elements: {} hold only {} of {}",
                 counted(scene.object.size, "byte"), counted(scene.elements(), "element"),
                 counted(scene.stride(), "byte"));
}

Text help_for_overrun(const Scene& scene) {
  constexpr uint64_t half_of_32_bits = uint64_t{1} << 31;
  const MemoryObject& object = scene.object;
  if (scene.offset < 0) {
    return scene.threads.first == 0
               ? "test the index against 0 before the access; the first threads have no neighbour on that side"
               : "test the index against 0 before the access; a signed `char`, a `%` of a negative number or a product "
                 "too large for `int` can make it negative";
  }
  if (scene.index() >= half_of_32_bits && object.size < half_of_32_bits) {
    return "the index looks like a negative number held in an unsigned type: `threadIdx.x - 1` wraps around for thread "
           "0, and `i >= 0` always holds";
  }
  const bool is_shared = object.kind == MemoryKind::shared || object.kind == MemoryKind::dynamic_shared;
  if (const uint64_t threads = scene.launch.block.count();
      is_shared && scene.elements() == threads && !std::has_single_bit(threads) &&
      std::has_single_bit(scene.index() - scene.threads.first) && scene.index() - scene.threads.first > 1) {
    return compose(
        "a block of {} threads is no power of two: test that a thread's partner exists, as in "
        "`if (t + step < blockDim.x)`",
        threads);
  }
  if (object.kind == MemoryKind::dynamic_shared) return help_for_dynamic_shared(scene);
  if (const uint64_t each = scene.access.width / scene.stride(); scene.straddles() && each > 1) {
    return compose(
        "this access takes {0} elements at once, and {1} is no multiple of {0}: take the rest one by one, or give {2} "
        "{3}",
        each, scene.elements(), scene.name.quoted(), counted(((scene.elements() / each) + 1) * each, "element"));
  }
  if (scene.is_allocated() && object.size <= sizeof(void*)) {
    return compose("{} has only {}: check the size that it is allocated with", scene.name.quoted(),
                   counted(object.size, "byte"));
  }
  if (object.kind == MemoryKind::shared && scene.index() == scene.threads.first) {
    return compose("a block has {} threads, but {} has room for {}: give the array and the block the same size",
                   scene.launch.block.count(), scene.name.quoted(), scene.elements());
  }
  return "";
}

// Which of the usual cures fits depends on what the source does already.
Clue clue_for_overrun(const Scene& scene) {
  const MemoryObject& object = scene.object;
  const uint64_t launched = scene.launch.grid.count() * scene.launch.block.count();
  const bool by_thread =
      object.kind != MemoryKind::local && scene.is_indexed_by_thread() && launched > scene.elements();
  return {.sort = Clue::Sort::overrun,
          .index = scene.index(),
          .elements = scene.elements(),
          .is_thread_index = by_thread,
          .size_may_be_count = scene.is_allocated() && by_thread && scene.stride() > 1 && launched >= object.size &&
                               launched - object.size < scene.launch.block.count(),
          .has_pitch = object.pitch != 0};
}

void explain_overrun(const Scene& scene, Finding& finding) {
  const MemoryObject& object = scene.object;
  const auto offset = static_cast<uint64_t>(scene.offset);
  const std::string_view where = scene.offset < 0       ? "is before the start"
                                 : offset < object.size ? "runs over the end"
                                                        : "is past the end";
  finding.kind = Kind::out_of_bounds;
  finding.message = compose("{} `{}` {} of a {} of {}", access_noun(scene.access), scene.element(), where,
                            noun_for(object), counted(object.size, "byte"));
  if (scene.offset < 0) {
    finding.label += ", but indices start at 0";
  } else {
    if (scene.straddles() && scene.access.width > scene.stride()) {
      const int64_t last = scene.offset + scene.access.width - 1;
      finding.label += compose(" to `{}`", element_text(object, scene.name.bare(), last, scene.access));
    }
    finding.label += compose(", but {} holds {}", scene.name.quoted(), counted(scene.elements(), "element"));
    if (object.source.dimensions.size() > 1)
      finding.label += fmt::format(" ({})", fmt::join(object.source.dimensions, " by "));
  }
  finding.help = help_for_overrun(scene);
  if (scene.offset >= 0) finding.clue = clue_for_overrun(scene);
  const Text who = compose("{} {}", thread_text(scene.launch, scene.threads), verb_for(scene.access));
  finding.picture.buffer = {
      scene.name.bare(), object.size, scene.stride(), {{scene.offset, scene.offset + scene.access.width, who.str()}}};
}

void explain_at_object(const BadAccess& fault, const Scene& scene, Finding& finding) {
  const AccessSite& access = scene.access;
  const Text what = scene.name.after(noun_for(scene.object));
  finding.subject.action = action_of(access);
  finding.label += compose(" `{}`", scene.element());
  switch (fault.problem) {
    case BadAccess::Problem::out_of_bounds:
      if (!access.is_by_agent()) return explain_overrun(scene, finding);
      finding.subject.action = Subject::Action::none;
      return explain_agents_overrun(fault, scene.threads, scene.launch, scene.name, finding);
    case BadAccess::Problem::misaligned:
      finding.kind = Kind::misaligned_access;
      finding.message =
          compose("{}-byte {} {} is not aligned to {} bytes", access.width, access_noun(access), what, access.width);
      finding.label = compose("{} {} {} at byte {} of {}", thread_text(scene.launch, scene.threads), verb_for(access),
                              counted(access.width, "byte"), scene.offset, scene.name.quoted());
      finding.help = compose(
          "cast a pointer to a type of {0} bytes only where its offset is a multiple of {0}: pad the data, or access "
          "smaller parts",
          access.width);
      return;
    case BadAccess::Problem::freed:
      finding.kind = Kind::use_after_free;
      finding.message = compose("{} {} after it was freed", access_noun(access), what);
      add_free_place(*fault.allocation, finding);
      finding.help = "free the memory only after its last use, and set the pointer to null then";
      explain_if_unborn(*fault.allocation, compose("{} {}", access_noun(access), what), finding);
      return;
    case BadAccess::Problem::read_only:
      if (scene.object.is_read_only) {
        finding.message = compose("{} {}, which is registered as read-only", access_noun(access), what);
        finding.help = "leave `cudaHostRegisterReadOnly` out of the flags, or write to another buffer";
        return;
      }
      finding.message = compose("{} {}, which device code may only read", access_noun(access), what);
      finding.help = "keep data that kernels change in global memory";
      return;
    default:
      finding.message =
          compose("{} {} with an instruction that cannot reach that kind of memory", access_noun(access), what);
      finding.help = "atomics work only on global and shared memory, and `__ldg` only on global memory";
  }
}

void explain_host_memory(const BadAccess& fault, Finding& finding) {
  finding.kind = Kind::host_pointer_on_device;
  const host::Object object = host::object_near(fault.address);
  finding.message = compose("device code {} {}", verb_for(*fault.access), phrase_for(object, finding));
  finding.label += " ordinary host memory, which a GPU cannot reach";
  if (object.kind == host::Object::Kind::global) finding.subject = {Subject::Space::host, object.name};
  finding.help =
      "give the kernel memory from `cudaMalloc` and copy the data with `cudaMemcpy`, or use `cudaMallocManaged`; this "
      "also holds for pointers inside a struct";
  if (object.kind == host::Object::Kind::stack || object.kind == host::Object::Kind::heap) return;
  finding.notes.emplace_back(
      object.name.empty()
          ? "the host's string literals lie in such memory, as do the virtual functions of an object that the host "
            "constructed: construct it in a kernel instead"
          : "in host code, the name of a `__device__` variable stands for host memory; `cudaGetSymbolAddress` gives "
            "its address on the device");
}

std::string_view help_for_wild_address(Address address, const Launch& launch) {
  const std::string_view diagnosis = diagnose_wild_address(address);
  if (diagnosis == null_diagnosis && is_library_kernel(launch)) {
    return "an empty `thrust::device_vector` has no storage, and algorithms do not grow their output: size it first";
  }
  if (diagnosis == stray_diagnosis) {
    return "check where the pointer was read from: an array of rows such as `float a[4][8]` holds no pointers, so it "
           "cannot be used as a `float **`";
  }
  return "check that the pointer is set by `cudaMalloc(&pointer, bytes)` before the launch; a function that allocates "
         "must take it by reference";
}

void explain_without_object(const BadAccess& fault, const Launch& launch, Finding& finding) {
  if (fault.problem == BadAccess::Problem::host_memory) return explain_host_memory(fault, finding);
  const std::string_view verb = verb_for(*fault.access);
  if (fault.problem == BadAccess::Problem::no_such_block) {
    finding.message = compose("device code {} the shared memory of a block that its cluster does not have", verb);
    finding.label += compose(" there, and the cluster has {}", counted(launch.cluster.count(), "block"));
    finding.help =
        "ranks count from 0 within each cluster: check the rank, and that the launch has clusters of this size";
    return;
  }
  if (launch.member != 0 &&
      (fault.problem == BadAccess::Problem::not_its_own || fault.problem == BadAccess::Problem::left_its_kernel)) {
    finding.message = compose("a child grid {} a local or shared variable of its parent", verb);
    finding.label += " memory that it cannot reach";
    finding.help = "pass the value itself, or keep the data in global memory";
    return;
  }
  if (fault.problem == BadAccess::Problem::not_its_own) {
    finding.message =
        compose("device code {} through a pointer to another thread's local or another block's shared variable", verb);
    finding.label += " memory of its own instead";
    finding.help =
        "such a pointer means something only to its owner: share the data itself, in shared or global memory";
    return;
  }
  if (fault.problem == BadAccess::Problem::left_its_kernel) {
    finding.message = compose("device code {} a shared or local variable of another launch", verb);
    finding.label += " memory that no longer exists";
    finding.help = "such variables end with their block or thread: pass data between kernels in global memory";
    return;
  }
  finding.message = compose("device code {} through a pointer that {}", verb, diagnose_wild_address(fault.address));
  finding.label += compose(" address {:#x}", fault.address);
  finding.help = help_for_wild_address(fault.address, launch);
  if (fault.heap_ran_out && diagnose_wild_address(fault.address) == null_diagnosis) {
    finding.notes.push_back(
        compose("`malloc` or `new` gave null in this launch: the device heap has only {}, for all the threads that "
                "a GPU runs at once",
                counted(launch.heap_bytes, "byte")));
    finding.help = "test the result, free what is no longer needed, or raise `cudaLimitMallocHeapSize`";
  }
}

}  // namespace

Finding explain(const BadAccess& fault, const Threads& threads, const Launch& launch) {
  Finding finding{.kind = Kind::invalid_pointer, .stack = stack_of(threads.site)};
  finding.label = compose("{} {}", thread_text(launch, threads), verb_for(*fault.access));
  if (fault.object == nullptr) {
    explain_without_object(fault, launch, finding);
  } else {
    const auto offset = static_cast<int64_t>(fault.address - fault.object->base);
    explain_at_object(fault, {launch, threads, *fault.access, *fault.object, introduce(*fault.object, finding), offset},
                      finding);
  }
  return finding;
}

Finding explain(const BadInnerIndex& fault, const Threads& threads, const Launch& launch) {
  constexpr std::array ordinals = {"first", "second", "third", "fourth", "last"};
  Finding finding{.kind = Kind::out_of_bounds, .stack = stack_of(threads.site)};
  finding.clue = {
      .sort = Clue::Sort::inner_index, .index = static_cast<uint64_t>(fault.index), .elements = fault.extent};
  finding.proviso.source =
      fault.follows_varying_index ? Proviso::Source::no_flattening : Proviso::Source::nested_subscripts;
  const std::string_view which = fault.object != nullptr ? ordinals[std::min<size_t>(fault.dimension, 4)] : "inner";
  const Text array = fault.object != nullptr ? phrase_for(*fault.object, finding) : "an array";
  finding.message =
      compose("the {} index of {} is {}, outside a dimension of {}", which, array, fault.index, fault.extent);
  finding.label = compose("{} gives {} where 0 to {} fit", thread_text(launch, threads), fault.index, fault.extent - 1);
  finding.notes.emplace_back("C++ leaves this undefined; on a GPU it reaches into another row");
  if (fault.object != nullptr)
    finding.notes.push_back(fmt::format("the array is {}", fmt::join(fault.object->source.dimensions, " by ")));
  return finding;
}

// CUDA Programming Guide, "Warp Matrix Functions". Measured: the hardware stops at anything below 16 bytes.
Finding explain(const MisalignedMatrix& fault, const Threads& threads, const Launch& /*launch*/) {
  constexpr uint32_t enforced_alignment = 16;
  Finding finding{.kind = Kind::misaligned_access, .stack = stack_of(threads.site)};
  const Text what = phrase_for(*fault.object, finding);
  if (fault.is_stride) {
    finding.message =
        compose("the stride of a tensor-core tile in {} is no multiple of {} bytes", what, fault.alignment);
    finding.label = compose("its rows start {} apart", counted(fault.bytes, "byte"));
    finding.help = "pad each row to a multiple of 16 bytes: 8 elements of `half`, or 4 of `float`";
    return finding;
  }
  finding.message = compose("a tensor-core tile in {} is not aligned to {} bytes", what, fault.alignment);
  finding.label = compose("the tile starts at byte {}", fault.bytes);
  finding.help = "start each tile at a multiple of 32 bytes, or copy it to an aligned array in shared memory first";
  if (fault.bytes % enforced_alignment == 0) {
    finding.severity = Severity::warning;
    finding.notes.emplace_back("today's GPUs take 16 bytes, but CUDA does not promise that");
  }
  return finding;
}

Finding explain(const BadHeapFree& fault, const Threads& threads, const Launch& launch) {
  Finding finding{.kind = Kind::invalid_free,
                  .label = thread_text(launch, threads) + " frees it here",
                  .stack = stack_of(threads.site)};
  const Allocation* block = fault.allocation;
  if (block == nullptr) {
    finding.message = "device code frees a pointer that did not come from `malloc` or `new` on the device";
    return finding;
  }
  const Text what = phrase_for(*block, finding);
  if (block->kind != MemoryKind::heap) {
    finding.message = compose("device code frees {}, which did not come from the device heap", what);
    finding.help = "free memory on the side that allocated it";
  } else if (block->base != fault.address) {
    finding.message = compose("device code frees a pointer into the middle of {}", what);
    finding.help = "pass the very pointer that the allocation returned";
  } else {
    finding.message = compose("{} is freed twice", what);
    add_free_place(*block, finding);
    finding.help = "let one thread free it, once";
  }
  return finding;
}

Finding explain(const BadCall& fault, const Threads& threads, const Launch& launch) {
  return {
      .kind = Kind::invalid_pointer,
      .message = fault.callee == 0 ? "device code calls a null function pointer"
                                   : "device code calls through a pointer that holds no device function",
      .label = thread_text(launch, threads) + " makes the call",
      .stack = stack_of(threads.site),
      .help = fault.callee == 0
                  ? "set the pointer first; if this is a plain call, declare the function `__host__ __device__`, "
                    "since nvcc turns a call of a host function from such a one into a null call"
                  : "take a function's address in device code, and construct objects with virtual functions there too"};
}

}  // namespace warpgrind::checks
