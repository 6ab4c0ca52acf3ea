#include "attach/signals.h"

#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <span>

#include "host/events.h"
#include "host/stack.h"
#include "support/pages.h"

namespace warpgrind::attach {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local sigjmp_buf* escape = nullptr;

// Runs `step`, and abandons it if it crashes, as it may on what a broken program has left of its stack and heap.
template <class Step>
void attempt(const Step& step) {
  sigjmp_buf here;
  escape = &here;
  if (sigsetjmp(here, 1) == 0) step();  // NOLINT(bugprone-*, cert-*, modernize-*)
  escape = nullptr;
}

// The processor gives no address for an access beyond its 47 bits, but some register still holds it. Fill patterns
// are the usual cause.
Address wild_register(const mcontext_t& machine) {
  for (const Address value : std::span(machine.gregs, REG_RSP)) {
    const Address top = value >> 40;
    if (top != 0 && top != 0xFF'FFFF && top == (top & 0xFF) * 0x01'0101) return value;
  }
  return Address{1} << 63;
}

host::Crash describe(int signal, const siginfo_t& info, const mcontext_t& machine) {
  host::Crash crash{.signal = signal};
  const auto instruction = static_cast<Address>(machine.gregs[REG_RIP]);
  if (signal == SIGSEGV || signal == SIGBUS) {
    constexpr uint64_t write_bit = 2;
    constexpr uint64_t largest_frame = 1 << 20;
    crash.address = info.si_code == SI_KERNEL ? wild_register(machine) : reinterpret_cast<Address>(info.si_addr);
    crash.is_write = (machine.gregs[REG_ERR] & write_bit) != 0;
    crash.overflowed_stack = crash.address + 4096 - machine.gregs[REG_RSP] < largest_frame;
  }
  crash.stack = {instruction + 1};
  if (crash.address == instruction) {
    attempt([&] { crash.stack = {*reinterpret_cast<const uintptr_t*>(machine.gregs[REG_RSP])}; });
  } else {
    attempt([&] { crash.stack = host::unwound_stack(); });
  }
  return crash;
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  if (escape != nullptr) siglongjmp(*escape, 1);  // NOLINT(bugprone-*, cert-*, modernize-*)
  const bool sent = info->si_code <= 0 && signal != SIGABRT;
  if (!sent) {
    const host::Crash crash = describe(signal, *info, static_cast<ucontext_t*>(context)->uc_mcontext);
    attempt([&] { host::watcher().on_crash(crash); });
  }
  attempt([] { std::fflush(stdout); });
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_timeout(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  attempt([] { host::watcher().on_timeout(host::unwound_stack()); });
  if (ftrylockfile(stdout) == 0) {
    std::fflush(stdout);
    funlockfile(stdout);
  }
}

void install(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void handle_signals(int timeout_signal) {
  // The sanitizer gives other threads such a stack.
  static const auto* const memory = new Pages(size_t{1} << 20);
  const stack_t stack = {.ss_sp = memory->data(), .ss_size = memory->size()};
  sigaltstack(&stack, nullptr);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) install(signal, on_fatal_signal);
  install(timeout_signal, on_timeout);
}

}  // namespace warpgrind::attach
