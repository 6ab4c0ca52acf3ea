// What the program calls in place of the functions that `host::linker_flags` wraps.
#include <dlfcn.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "api/process.h"
#include "host/events.h"
#include "host/sanitizer.h"
#include "host/stack.h"
#include "memory/address_space.h"

namespace warpgrind::attach {
namespace {

// Leaves out the part of a move that would overrun, since it would wreck the heap or the stack.
void* move_bytes(void* to, const void* from, size_t size, const void* frame) {
  const size_t readable = host::observe({address_of(from), size, false, true, frame});
  const size_t writable = host::observe({address_of(to), size, true, true, frame});
  return std::memmove(to, from, std::min(readable, writable));
}

bool refuses(std::string_view function, void* pointer, const void* frame) {
  // To free registered memory counts as a write, where work may still be using it.
  if (!AddressSpace::contains(address_of(pointer))) {
    if (host::is_watched(address_of(pointer), host::Watch::pending_writes))
      host::observe({address_of(pointer), 1, true, true, frame});
    return false;
  }
  const host::Running scope(host::Running::ours);
  host::watcher().on_foreign_free(function, address_of(pointer), host::callers_of(frame));
  return true;
}

bool is_sanitizers(const void* function) {
  Dl_info one;
  Dl_info other;
  return dladdr(function, &one) != 0 && dladdr(reinterpret_cast<void*>(&__asan_get_shadow_mapping), &other) != 0 &&
         one.dli_fbase == other.dli_fbase;
}

// The program's `operator delete`, which is not this library's.
struct Delete {
  explicit Delete(const char* symbol) : function(reinterpret_cast<decltype(function)>(dlsym(RTLD_DEFAULT, symbol))) {}

  void (*function)(void*, size_t);
};

// A program that replaces the operators may well have them manage CUDA's memory.
bool refuses_delete(std::string_view name, void* pointer, const void* frame) {
  static const bool is_standard = is_sanitizers(dlsym(RTLD_DEFAULT, "_Znwm"));
  return is_standard && refuses(name, pointer, frame);
}

}  // namespace

#define WARPGRIND_ACCESS_HOOKS(size)                                          \
  WARPGRIND_API void __wrap___asan_report_load##size##_noabort(Address at) {  \
    host::observe({at, size, false, false, __builtin_frame_address(0)});      \
  }                                                                           \
  WARPGRIND_API void __wrap___asan_report_store##size##_noabort(Address at) { \
    host::observe({at, size, true, false, __builtin_frame_address(0)});       \
  }
WARPGRIND_ACCESS_HOOKS(1)
WARPGRIND_ACCESS_HOOKS(2)
WARPGRIND_ACCESS_HOOKS(4)
WARPGRIND_ACCESS_HOOKS(8)
WARPGRIND_ACCESS_HOOKS(16)

WARPGRIND_API void __wrap___asan_report_load_n_noabort(Address at, size_t size) {
  host::observe({at, size, false, false, __builtin_frame_address(0)});
}

WARPGRIND_API void __wrap___asan_report_store_n_noabort(Address at, size_t size) {
  host::observe({at, size, true, false, __builtin_frame_address(0)});
}

WARPGRIND_API void* __wrap_memcpy(void* to, const void* from, size_t size) {
  return move_bytes(to, from, size, __builtin_frame_address(0));
}

WARPGRIND_API void* __wrap_memmove(void* to, const void* from, size_t size) {
  return move_bytes(to, from, size, __builtin_frame_address(0));
}

WARPGRIND_API void* __wrap_memset(void* to, int value, size_t size) {
  return std::memset(to, value, host::observe({address_of(to), size, true, true, __builtin_frame_address(0)}));
}

// The sanitizer does not see into these two, and the compiler makes them of other calls.
WARPGRIND_API void* __wrap_mempcpy(void* to, const void* from, size_t size) {
  return static_cast<char*>(move_bytes(to, from, size, __builtin_frame_address(0))) + size;
}

WARPGRIND_API char* __wrap_stpcpy(char* to, const char* from) {
  const size_t length = std::strlen(from);
  return static_cast<char*>(move_bytes(to, from, length + 1, __builtin_frame_address(0))) + length;
}

// The sanitizer refuses a size that is no multiple of the alignment, and the C library does not.
WARPGRIND_API void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  void* block = nullptr;
  if (const int error =
          posix_memalign(&block, std::has_single_bit(alignment) ? std::max(alignment, sizeof block) : alignment, size))
    errno = error;
  return block;
}

WARPGRIND_API void __wrap_free(void* pointer) {
  if (!refuses("free", pointer, __builtin_frame_address(0))) std::free(pointer);
}

WARPGRIND_API void* __wrap_realloc(void* pointer, size_t size) {
  return refuses("realloc", pointer, __builtin_frame_address(0)) ? nullptr : std::realloc(pointer, size);
}

// The forms without a size ignore the register that it would come in.
#define WARPGRIND_DELETE_HOOK(symbol, name)                                                       \
  WARPGRIND_API void __wrap_##symbol(void* pointer, size_t size) {                                \
    static const Delete real(#symbol);                                                            \
    if (!refuses_delete(name, pointer, __builtin_frame_address(0))) real.function(pointer, size); \
  }
WARPGRIND_DELETE_HOOK(_ZdlPv, "delete")
WARPGRIND_DELETE_HOOK(_ZdlPvm, "delete")
WARPGRIND_DELETE_HOOK(_ZdaPv, "delete[]")
WARPGRIND_DELETE_HOOK(_ZdaPvm, "delete[]")

}  // namespace warpgrind::attach
