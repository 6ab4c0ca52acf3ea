// What the program calls in place of the functions by which its threads keep order; see `host::linker_flags`.
//
// A thread may be cancelled or may exit inside these, and our copy of the C++ runtime cannot take part in the program's
// unwinding. So nothing here may have a destructor to run across a call.
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>

#include "api/process.h"
#include "host/events.h"
#include "host/own_threads.h"
#include "host/thread_order.h"

extern "C" int __real_pthread_create(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);

namespace warpgrind::attach {
namespace {

// The program's own, which is not this library's.
template <class Function>
Function* programs(const char* symbol, const char* library) {
  void* function = dlsym(RTLD_DEFAULT, symbol);
  if (function == nullptr) function = dlsym(dlopen(library, RTLD_NOW | RTLD_GLOBAL), symbol);
  if (function == nullptr) std::abort();
  return reinterpret_cast<Function*>(function);
}

int acquired(const void* object, int error) {
  if (error == 0) host::acquire(object);
  return error;
}

template <class Wait>
int without(const void* object, Wait wait) {
  host::release(object);
  const int result = wait();
  host::acquire(object);
  return result;
}

void note_sleep(time_t seconds, long nanoseconds) {
  constexpr long shortest_nanoseconds = 1'000'000;
  if (seconds > 0 || nanoseconds >= shortest_nanoseconds) host::note_sleep();
}

struct Start {
  void* (*function)(void*);
  void* argument;
  host::Thread* thread;
};

void* run_thread(void* erased) {
  const Start start = *static_cast<Start*>(erased);
  delete static_cast<Start*>(erased);
  host::become(start.thread);
  return start.function(start.argument);
}

void* run_std_thread(void* erased) {
  auto* state = static_cast<std::thread::_State*>(erased);
  state->_M_run();
  delete state;
  return nullptr;
}

void* run_own_thread(void* erased) {
  const host::Running scope(host::Running::ours);
  const std::unique_ptr<Start> start(static_cast<Start*>(erased));
  host::note_own_thread(true);
  void* result = start->function(start->argument);
  host::note_own_thread(false);
  return result;
}

// Signals that are meant for the program stay off the thread.
int start_own_thread(pthread_t* name, const pthread_attr_t* attributes, void* (*function)(void*), void* argument) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  auto* start = new Start{function, argument};
  const int error = __real_pthread_create(name, attributes, run_own_thread, start);
  if (error != 0) delete start;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

}  // namespace

// The linker sends the threads of this library through here too.
WARPGRIND_API int __wrap_pthread_create(pthread_t* name, const pthread_attr_t* attributes, void* (*function)(void*),
                                        void* argument) {
  if (host::Running::now() == host::Running::ours) return start_own_thread(name, attributes, function, argument);
  host::Thread* thread = host::prepare_thread();
  auto* start = new Start{function, argument, thread};
  const int error = __real_pthread_create(name, attributes, run_thread, start);
  error == 0 ? host::name_thread(thread, *name) : delete start;
  return error;
}

WARPGRIND_API int __wrap_pthread_join(pthread_t name, void** result) {
  host::Thread* thread = host::thread_named(name);
  const int error = pthread_join(name, result);
  if (error == 0) host::on_joined(thread);
  return error;
}

// Only where these fail does the program's C++ library get a turn, to throw.
WARPGRIND_API void __wrap__ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(
    pthread_t* name, std::thread::_State** state, void (*dependency)()) {
  if (__wrap_pthread_create(name, nullptr, run_std_thread, *state) == 0) {
    *state = nullptr;
    return;
  }
  programs<void(pthread_t*, std::thread::_State**, void (*)())>(__func__ + sizeof "__wrap", "libstdc++.so.6")(
      name, state, dependency);
}

WARPGRIND_API void __wrap__ZNSt6thread4joinEv(pthread_t* name) {
  if (*name != 0 && __wrap_pthread_join(*name, nullptr) == 0) {
    *name = 0;
    return;
  }
  programs<void(pthread_t*)>(__func__ + sizeof "__wrap", "libstdc++.so.6")(name);
}

WARPGRIND_API void __wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(
    pthread_cond_t* condition, std::unique_lock<std::mutex>& lock) {
  pthread_mutex_t* mutex = lock.mutex()->native_handle();
  without(mutex, [&] { return pthread_cond_wait(condition, mutex); });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPGRIND_TAKES(name, parameters, arguments) \
  WARPGRIND_API int __wrap_##name parameters { return acquired(object, name arguments); }
#define WARPGRIND_GIVES(name, Object)               \
  WARPGRIND_API int __wrap_##name(Object* object) { \
    host::release(object);                          \
    return name(object);                            \
  }
#define WARPGRIND_WAITS(name, parameters, arguments)        \
  WARPGRIND_API int __wrap_##name parameters {              \
    return without(object, [&] { return name arguments; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WARPGRIND_TAKES(pthread_mutex_lock, (pthread_mutex_t* object), (object))
WARPGRIND_TAKES(pthread_mutex_trylock, (pthread_mutex_t* object), (object))
WARPGRIND_TAKES(pthread_mutex_timedlock, (pthread_mutex_t* object, const timespec* until), (object, until))
WARPGRIND_TAKES(pthread_rwlock_rdlock, (pthread_rwlock_t* object), (object))
WARPGRIND_TAKES(pthread_rwlock_wrlock, (pthread_rwlock_t* object), (object))
WARPGRIND_TAKES(pthread_rwlock_tryrdlock, (pthread_rwlock_t* object), (object))
WARPGRIND_TAKES(pthread_rwlock_trywrlock, (pthread_rwlock_t* object), (object))
WARPGRIND_TAKES(pthread_spin_lock, (int* object), (object))
WARPGRIND_TAKES(pthread_spin_trylock, (int* object), (object))
WARPGRIND_TAKES(sem_wait, (sem_t* object), (object))
WARPGRIND_TAKES(sem_trywait, (sem_t* object), (object))
WARPGRIND_TAKES(sem_timedwait, (sem_t* object, const timespec* until), (object, until))
WARPGRIND_GIVES(pthread_mutex_unlock, pthread_mutex_t)
WARPGRIND_GIVES(pthread_rwlock_unlock, pthread_rwlock_t)
WARPGRIND_GIVES(pthread_spin_unlock, int)
WARPGRIND_GIVES(sem_post, sem_t)
WARPGRIND_WAITS(pthread_barrier_wait, (pthread_barrier_t* object), (object))
WARPGRIND_WAITS(pthread_cond_wait, (pthread_cond_t* condition, pthread_mutex_t* object), (condition, object))
WARPGRIND_WAITS(pthread_cond_timedwait, (pthread_cond_t* condition, pthread_mutex_t* object, const timespec* until),
                (condition, object, until))
// clang-format on

// These two are newer than the C library that the wheel is built for. A program that calls them has them.
WARPGRIND_API int __wrap_pthread_mutex_clocklock(pthread_mutex_t* object, clockid_t clock, const timespec* until) {
  static auto* const lock =
      programs<decltype(__wrap_pthread_mutex_clocklock)>(__func__ + sizeof "__wrap", "libpthread.so.0");
  return acquired(object, lock(object, clock, until));
}

WARPGRIND_API int __wrap_pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* object, clockid_t clock,
                                                const timespec* until) {
  static auto* const wait =
      programs<decltype(__wrap_pthread_cond_clockwait)>(__func__ + sizeof "__wrap", "libpthread.so.0");
  return without(object, [&] { return wait(condition, object, clock, until); });
}

// A future is made ready inside one of these, and its reader may call nothing at all.
WARPGRIND_API int __wrap_pthread_once(pthread_once_t* object, void (*function)()) {
  thread_local void (*pending)() = nullptr;
  pending = function;
  return pthread_once(object, [] {
    pending();
    host::release_to_all();
  });
}

WARPGRIND_API int __wrap_nanosleep(const timespec* time, timespec* left) {
  if (time != nullptr) note_sleep(time->tv_sec, time->tv_nsec);
  return nanosleep(time, left);
}

WARPGRIND_API int __wrap_usleep(useconds_t microseconds) {
  note_sleep(0, 1000L * microseconds);
  return usleep(microseconds);
}

WARPGRIND_API unsigned __wrap_sleep(unsigned seconds) {
  note_sleep(seconds, 0);
  return sleep(seconds);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
// Each of these takes at most one argument, in a register.
#define WARPGRIND_FORWARDS(name, library, before, after)              \
  WARPGRIND_API void* __wrap_##name(void* object) {                   \
    static auto* const real = programs<void*(void*)>(#name, library); \
    before;                                                           \
    void* result = real(object);                                      \
    after;                                                            \
    return result;                                                    \
  }
#define WARPGRIND_OPENMP(name, before, after) WARPGRIND_FORWARDS(name, openmp_library, before, after)
// NOLINTEND(bugprone-macro-parentheses)

namespace {

constexpr const char* openmp_library = "libgomp.so.1";
constexpr char team_barrier = 0;
constexpr char unnamed_section = 0;

struct Team {
  void (*function)(void*);
  void* data;
  char start = 0;
  char end = 0;
};

void run_in_team(void* erased) {
  const Team& team = *static_cast<Team*>(erased);
  const bool was_followed = host::follow_this_thread(true);
  host::acquire(&team.start);
  team.function(team.data);
  host::release(&team.end);
  host::follow_this_thread(was_followed);
}

}  // namespace

WARPGRIND_FORWARDS(__cxa_guard_release, "libstdc++.so.6", host::release_to_all(), )
WARPGRIND_OPENMP(GOMP_barrier, host::release(&team_barrier), host::acquire(&team_barrier))
WARPGRIND_OPENMP(GOMP_loop_end, host::release(&team_barrier), host::acquire(&team_barrier))
WARPGRIND_OPENMP(GOMP_sections_end, host::release(&team_barrier), host::acquire(&team_barrier))
WARPGRIND_OPENMP(GOMP_critical_start, , host::acquire(&unnamed_section))
WARPGRIND_OPENMP(GOMP_critical_end, host::release(&unnamed_section), )
WARPGRIND_OPENMP(GOMP_ordered_start, , host::acquire(&unnamed_section))
WARPGRIND_OPENMP(GOMP_ordered_end, host::release(&unnamed_section), )
WARPGRIND_OPENMP(GOMP_critical_name_start, , host::acquire(object))
WARPGRIND_OPENMP(GOMP_critical_name_end, host::release(object), )
WARPGRIND_OPENMP(omp_set_lock, , host::acquire(object))
WARPGRIND_OPENMP(omp_test_lock, , host::acquire(object))
WARPGRIND_OPENMP(omp_unset_lock, host::release(object), )
WARPGRIND_OPENMP(omp_set_nest_lock, , host::acquire(object))
WARPGRIND_OPENMP(omp_unset_nest_lock, host::release(object), )

WARPGRIND_API void __wrap_GOMP_parallel(void (*function)(void*), void* data, unsigned threads, unsigned flags) {
  static auto* const real = programs<decltype(__wrap_GOMP_parallel)>("GOMP_parallel", openmp_library);
  Team team{function, data};
  host::release(&team.start);
  real(run_in_team, &team, threads, flags);
  host::acquire(&team.end);
}

// Any thread of the team may run a task, at any time.
WARPGRIND_API void __wrap_GOMP_task(void* function, void* data, void* copy, long size, long alignment, bool defers,
                                    unsigned flags, void** dependencies, int priority, void* detach) {
  static auto* const real = programs<decltype(__wrap_GOMP_task)>("GOMP_task", openmp_library);
  host::stop_following_threads();
  real(function, data, copy, size, alignment, defers, flags, dependencies, priority, detach);
}

}  // namespace warpgrind::attach
