#include "runtime/own_threads.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string>

#include "finding/files.h"
#include "host/events.h"

namespace warpgrind::runtime {
namespace {

std::atomic<size_t> own_threads = 0;

struct Start {
  void* (*function)(void*);
  void* argument;
};

void* run_own_thread(void* erased) {
  const host::Running scope(host::Running::ours);
  const std::unique_ptr<Start> start(static_cast<Start*>(erased));
  void* result = start->function(start->argument);
  --own_threads;
  return result;
}

}  // namespace

size_t count_program_threads() {
  const std::string threads = status_field("/proc/self", "Threads");
  return threads.empty() ? SIZE_MAX : std::strtoull(threads.c_str(), nullptr, 10) - own_threads;
}

extern "C" int __real_pthread_create(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);

// The linker sends every thread that this library starts through here. Signals meant for the program stay off them.
extern "C" int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                                     void* argument) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  auto* start = new Start{function, argument};
  ++own_threads;
  const int error = __real_pthread_create(thread, attributes, run_own_thread, start);
  if (error != 0) {
    --own_threads;
    delete start;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

}  // namespace warpgrind::runtime
