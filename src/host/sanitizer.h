// What we use of AddressSanitizer's public interface. Weak, so that a program without it still loads our library.
#pragma once

#include <cstddef>

extern "C" {
#pragma GCC visibility push(default)
[[gnu::weak]] void __asan_get_shadow_mapping(size_t* scale, size_t* offset);
[[gnu::weak]] const char* __asan_locate_address(void* address, char* name, size_t name_size, void** begin,
                                                size_t* size);
[[gnu::weak]] size_t __asan_get_alloc_stack(void* address, void** trace, size_t size, int* thread);
[[gnu::weak]] size_t __asan_get_free_stack(void* address, void** trace, size_t size, int* thread);
[[gnu::weak]] void __asan_set_error_report_callback(void (*callback)(const char*));
[[gnu::weak]] const char* __asan_get_report_description();
[[gnu::weak]] void* __asan_get_report_pc();
[[gnu::weak]] void* __asan_get_report_address();
[[gnu::weak]] int __asan_get_report_access_type();
[[gnu::weak]] size_t __asan_get_report_access_size();
[[gnu::weak]] void __sanitizer_set_report_fd(void* descriptor);
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
#pragma GCC visibility pop
}

namespace warpgrind::host {

inline bool has_sanitizer() { return __asan_get_shadow_mapping != nullptr; }

}  // namespace warpgrind::host
