#include "core/call.h"

#include <fmt/core.h>

#include <utility>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "core/context.h"
#include "host/stack.h"

extern "C" {
// Set by the `_ptsz` and `_ptds` twin of a function, on its way to that function.
[[gnu::tls_model("initial-exec")]] thread_local bool warpgrind_per_thread_default = false;
}

namespace warpgrind::runtime {
namespace {

// Other libraries have codes of their own.
std::string label_for(std::string_view function, cudaError_t code) {
  const bool is_runtime = function.starts_with("cuda") || !(function.starts_with("cu") || function.starts_with("nv"));
  return is_runtime ? fmt::format("fails with `{}`", cudaGetErrorName(code)) : "the call fails";
}

void check_permitted(Call& call) {
  if (is_forked_from_cuda_user()) {
    call.fail(cudaErrorInitializationError, "is called in a child that was forked after its parent had used CUDA",
              "fork before the first CUDA call, or `exec` in the child");
  }
  if (this_thread().in_host_function) {
    call.fail(cudaErrorNotPermitted, "is called from a host function in a stream",
              "let the host function signal another thread, and make the call there");
  }
}

void begin_call(Call& call) {
  ThreadState& thread = this_thread();
  if (thread.id == 0) thread.id = ++runtime().threads_seen;
  if (runtime().sticky_error != cudaSuccess && call.about().name != "cudaDeviceReset") {
    throw Failure{runtime().sticky_error};
  }
}

}  // namespace

ThreadState& this_thread() {
  [[gnu::tls_model("initial-exec")]] thread_local constinit ThreadState state;
  return state;
}

const ApiCall& Call::about() {
  if (frame_ != nullptr) about_.stack = host::callers_of(std::exchange(frame_, nullptr));
  return about_;
}

Finding Call::misuse(cudaError_t code, std::string_view reason, std::string help) {
  Finding finding = checks::finding_at(Kind::api_error, about());
  finding.message = fmt::format("`{}` {}", about_.name, reason);
  finding.label = label_for(about_.name, code);
  finding.help = std::move(help);
  return finding;
}

void Call::fail(cudaError_t code, std::string_view reason, std::string help) {
  fail_with(misuse(code, reason, std::move(help)), code);
}

void Call::unsupported(std::string_view what) {
  Finding finding = checks::finding_at(Kind::unsupported, about());
  finding.message = fmt::format("warpgrind does not model `{}`{}{}", about_.name, what.empty() ? "" : " ", what);
  finding.label = label_for(about_.name, cudaErrorNotSupported);
  fail_with(std::move(finding), cudaErrorNotSupported);
}

void Call::check_pointer(Address address, size_t size, bool is_write) {
  if (size == 0) return;
  if (address == 0) {
    fail(cudaErrorInvalidValue, is_write ? "is given a null pointer to store its result in" : "is given a null pointer",
         is_write ? "pass the address of your variable, with `&`" : "");
  }
  const auto operand = checks::Operand::locate(is_write ? "result" : "argument", {address, size}, is_write);
  if (!operand.allocation && !operand.is_pageable) {
    Finding finding = *checks::check_points_somewhere(about(), operand);
    finding.help = "pass the address of your variable, with `&`";
    fail_with(std::move(finding));
  }
  if (operand.is_pageable) return;
  fail_on(checks::check_not_freed(about(), operand));
  if (operand.is_device_only()) {
    Finding finding = checks::finding_at(Kind::device_pointer_on_host, about());
    finding.message = fmt::format("`{}` runs on the host, but its {} lies in {}", about_.name, operand.role,
                                  checks::phrase_for(*operand.allocation, finding));
    finding.help = "pass the address of a host variable, and copy that to the device afterwards";
    if (is_write) operand.allocation->definedness.excuse_unwritten();
    fail_with(std::move(finding));
  }
}

void report(Finding finding) { ProcessLog::get().report(std::move(finding)); }

void fail_on(std::optional<Finding> finding, cudaError_t code) {
  if (finding) fail_with(std::move(*finding), code);
}

void fail_with(Finding finding, cudaError_t code) {
  report(std::move(finding));
  throw Failure{code};
}

cudaError_t serve_from(std::string_view name, const void* frame, void (*run)(const void*, Call&), const void* body) {
  const host::Running scope(host::Running::ours);
  Call call(name, frame, std::exchange(warpgrind_per_thread_default, false));
  try {
    check_permitted(call);
    const std::scoped_lock lock(runtime().mutex);
    begin_call(call);
    run(body, call);
    return cudaSuccess;
  } catch (const Failure& failure) {
    if (failure.code != cudaErrorNotReady) this_thread().last_error = failure.code;
    return failure.code;
  } catch (const std::exception& error) {
    give_up(error);
  }
}

}  // namespace warpgrind::runtime
