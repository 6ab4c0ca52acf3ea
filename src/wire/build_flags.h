// How the checked program's host code must be built for the bridge in this folder to see it. Constants only.
#pragma once

#include <array>
#include <string_view>

namespace warpgrind::host {

// For the host compiler, after the user's own flags. The user's optimisation level stays: these keep every level
// checkable, with whole call stacks and with library calls that are not rewritten into unchecked variants.
inline constexpr auto compile_flags = std::to_array<std::string_view>({
    "-fsanitize=address",
    "-fsanitize-recover=address",
    "-g",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-U_FORTIFY_SOURCE",
    // So that the program's own options for the sanitizer do not replace ours, and that semaphores can be seen.
    "-D__asan_default_options=warpgrind_programs_asan_options",
    "-D_GLIBCXX_USE_POSIX_SEMAPHORE=1",
});

// Makes a never-assigned pointer recognisable. Needs GCC 12 or Clang 8; leave it out for an older compiler.
inline constexpr std::string_view fill_variables_flag = "-ftrivial-auto-var-init=pattern";

// For the host compiler when it links.
inline constexpr std::string_view link_flag = "-fsanitize=address";

// For the linker itself (`-Xlinker` or `-Wl,` before each), for executables and shared libraries alike.
inline constexpr auto linker_flags = std::to_array<std::string_view>({
    "--undefined=warpgrind_start",
    "--wrap=__asan_report_load1_noabort",
    "--wrap=__asan_report_load2_noabort",
    "--wrap=__asan_report_load4_noabort",
    "--wrap=__asan_report_load8_noabort",
    "--wrap=__asan_report_load16_noabort",
    "--wrap=__asan_report_load_n_noabort",
    "--wrap=__asan_report_store1_noabort",
    "--wrap=__asan_report_store2_noabort",
    "--wrap=__asan_report_store4_noabort",
    "--wrap=__asan_report_store8_noabort",
    "--wrap=__asan_report_store16_noabort",
    "--wrap=__asan_report_store_n_noabort",
    "--wrap=memcpy",
    "--wrap=memmove",
    "--wrap=memset",
    "--wrap=mempcpy",
    "--wrap=stpcpy",
    "--wrap=aligned_alloc",
    "--wrap=_exit",
    "--wrap=_Exit",
    "--wrap=free",
    "--wrap=realloc",
    "--wrap=_ZdlPv",
    "--wrap=_ZdlPvm",
    "--wrap=_ZdaPv",
    "--wrap=_ZdaPvm",
    "--wrap=pthread_create",
    "--wrap=pthread_join",
    "--wrap=_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE",
    "--wrap=_ZNSt6thread4joinEv",
    "--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE",
    "--wrap=pthread_mutex_lock",
    "--wrap=pthread_mutex_trylock",
    "--wrap=pthread_mutex_timedlock",
    "--wrap=pthread_mutex_clocklock",
    "--wrap=pthread_mutex_unlock",
    "--wrap=pthread_rwlock_rdlock",
    "--wrap=pthread_rwlock_wrlock",
    "--wrap=pthread_rwlock_tryrdlock",
    "--wrap=pthread_rwlock_trywrlock",
    "--wrap=pthread_rwlock_unlock",
    "--wrap=pthread_spin_lock",
    "--wrap=pthread_spin_trylock",
    "--wrap=pthread_spin_unlock",
    "--wrap=pthread_barrier_wait",
    "--wrap=pthread_cond_wait",
    "--wrap=pthread_cond_timedwait",
    "--wrap=pthread_cond_clockwait",
    "--wrap=pthread_once",
    "--wrap=__cxa_guard_release",
    "--wrap=sem_wait",
    "--wrap=sem_trywait",
    "--wrap=sem_timedwait",
    "--wrap=sem_post",
    "--wrap=nanosleep",
    "--wrap=usleep",
    "--wrap=sleep",
    "--wrap=GOMP_parallel",
    "--wrap=GOMP_task",
    "--wrap=GOMP_barrier",
    "--wrap=GOMP_loop_end",
    "--wrap=GOMP_sections_end",
    "--wrap=GOMP_critical_start",
    "--wrap=GOMP_critical_end",
    "--wrap=GOMP_critical_name_start",
    "--wrap=GOMP_critical_name_end",
    "--wrap=GOMP_ordered_start",
    "--wrap=GOMP_ordered_end",
    "--wrap=omp_set_lock",
    "--wrap=omp_test_lock",
    "--wrap=omp_unset_lock",
    "--wrap=omp_set_nest_lock",
    "--wrap=omp_unset_nest_lock",
});

// To link with `-l`, in this order, from lib/warpgrind. The first is a small archive that puts `asan_options` into
// the program, so that it needs no environment variable.
inline constexpr auto libraries = std::to_array<std::string_view>({"warpgrind_start", "warpgrind_cudart"});

// The bridge handles signals and words reports itself, and the program goes on after a bad access. The user's
// ASAN_OPTIONS override these, so they are appended to that variable where it is set. The last lines repeat the
// defaults that the checks rest on.
inline constexpr std::string_view asan_options =
    "halt_on_error=0:suppress_equal_pcs=0:detect_leaks=0:symbolize=0:print_legend=0:print_summary=0:"
    "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_abort=0:"
    "allocator_may_return_null=1:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:detect_odr_violation=0:"
    "quarantine_size_mb=64:detect_stack_use_after_return=0:protect_shadow_gap=0:verify_asan_link_order=0:"
    "poison_heap=1:poison_partial=1:poison_array_cookie=1:allow_user_poisoning=1:start_deactivated=0:"
    "replace_str=1:replace_intrin=1:intercept_intrin=1:intercept_strlen=1:intercept_memcmp=1:check_printf=1:"
    "report_globals=1:thread_local_quarantine_size_kb=1024:malloc_context_size=30:max_redzone=2048:"
    "max_malloc_fill_size=4096:malloc_fill_byte=190:suppressions=''";

}  // namespace warpgrind::host
