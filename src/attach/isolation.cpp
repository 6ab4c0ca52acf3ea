// Keeps our own code out of AddressSanitizer's allocator and interceptors, which would slow it down and would take our
// accesses to watched memory for the program's. These definitions are local to this library.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <atomic>
#include <cstddef>
#include <new>

extern "C" {
void* __libc_malloc(size_t size);
int __libc_mallopt(int option, int value);
void __libc_free(void* pointer);
}

namespace {

void* allocated(void* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

// The C library is asked by name, since it may be loaded before this library or after it.
template <class Function>
[[gnu::always_inline]] inline Function* from_libc(std::atomic<Function*>& known, const char* name) {
  Function* function = known.load(std::memory_order_relaxed);
  if (function == nullptr) [[unlikely]] {
    known = function = reinterpret_cast<Function*>(dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name));
  }
  return function;
}

// Each launch makes and drops some megabytes of footprints, which would otherwise be faulted in anew every time. The
// program has the sanitizer's allocator, so this concerns only us.
[[gnu::constructor]] void keep_freed_memory() {
  constexpr int megabyte = 1 << 20;
  __libc_mallopt(M_TRIM_THRESHOLD, 64 * megabyte);
  __libc_mallopt(M_MMAP_THRESHOLD, 16 * megabyte);
  __libc_mallopt(M_TOP_PAD, megabyte);
}

}  // namespace

// The other forms call these.
void* operator new(size_t size) { return allocated(__libc_malloc(size)); }
void* operator new(size_t size, std::align_val_t alignment) {
  // The sanitizer intercepts even `__libc_memalign`.
  static constinit std::atomic<void* (*)(size_t, size_t)> known;
  return allocated(from_libc(known, "memalign")(static_cast<size_t>(alignment), size));
}
void operator delete(void* pointer) noexcept { __libc_free(pointer); }
void operator delete(void* pointer, size_t /*size*/) noexcept { __libc_free(pointer); }
void operator delete(void* pointer, std::align_val_t /*alignment*/) noexcept { __libc_free(pointer); }
void operator delete(void* pointer, size_t /*size*/, std::align_val_t /*alignment*/) noexcept { __libc_free(pointer); }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPGRIND_FROM_LIBC(Result, name, parameters, arguments) \
  extern "C" Result warpgrind_##name parameters asm(#name);      \
  Result warpgrind_##name parameters {                           \
    static constinit std::atomic<Result(*) parameters> known;    \
    return from_libc(known, #name) arguments;                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

WARPGRIND_FROM_LIBC(void*, memcpy, (void* to, const void* from, size_t size), (to, from, size))
WARPGRIND_FROM_LIBC(void*, memmove, (void* to, const void* from, size_t size), (to, from, size))
WARPGRIND_FROM_LIBC(void*, memset, (void* to, int value, size_t size), (to, value, size))
WARPGRIND_FROM_LIBC(int, memcmp, (const void* a, const void* b, size_t size), (a, b, size))
WARPGRIND_FROM_LIBC(void*, memchr, (const void* bytes, int value, size_t size), (bytes, value, size))
WARPGRIND_FROM_LIBC(size_t, strlen, (const char* text), (text))
WARPGRIND_FROM_LIBC(int, strcmp, (const char* a, const char* b), (a, b))

// Our static objects are never destroyed: the program calls CUDA from its own destructors and other threads, and the
// checks at exit come after all of those.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*module*/) { return 0; }
