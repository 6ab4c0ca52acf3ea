#include "core/call.h"

#include "finding/compose.h"

#include <utility>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "core/context.h"
#include "host/stack.h"
#include "support/text.h"

namespace warpgrind::core {

namespace {

std::string names_of(std::span<const Named> constants) {
  std::vector<std::string> names;
  for (const Named& constant : constants) names.push_back(fmt::format("`{}` ({})", constant.name, constant.value));
  return listed(names);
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

DeviceState& Call::device(int index) {
  std::vector<DeviceState>& devices = context.devices;
  if (index < 0 || static_cast<size_t>(index) >= devices.size()) {
    fail(Error::invalid_device,
         compose("is given device {}, and there {} {}", index, devices.size() == 1 ? "is" : "are",
                 checks::counted(devices.size(), "device")),
         "devices count from 0 up to what `cudaGetDeviceCount` gives; `--devices N` presents more");
  }
  return devices[index];
}

Finding Call::misuse(Error code, const Text& reason, Text help) {
  Finding finding = checks::finding_at(Kind::api_error, about());
  finding.message = compose("`{}` {}", about_.name, reason);
  finding.label = api.describe_failure(code);
  finding.help = std::move(help);
  return finding;
}

void Call::fail(Error code, const Text& reason, Text help) { fail_with(misuse(code, reason, std::move(help)), code); }

void Call::require_flags(uint64_t flags, std::initializer_list<Named> known) {
  uint64_t unknown = flags;
  for (const Named& flag : known) unknown &= ~flag.value;
  if (unknown == 0) return;
  fail(Error::invalid_value,
       compose("is given the flags {:#x}, and takes only {}", flags, known.size() == 0 ? "0" : names_of(known)));
}

void Call::require_one_of(std::string_view what, int64_t value, std::span<const Named> allowed, Error code) {
  if (std::ranges::count(allowed, value, &Named::value) == 0)
    fail(code, compose("is given {} {}, and takes only {}", what, value, names_of(allowed)));
}

void Call::require_between(std::string_view what, int64_t value, int64_t lowest, int64_t highest) {
  if (value >= lowest && value <= highest) return;
  const Text range = highest == INT64_MAX ? compose("{} or more", lowest) : compose("{} to {}", lowest, highest);
  fail(Error::invalid_value, compose("is given {} {}, and takes only {}", what, value, range));
}

void Call::unsupported(const Text& what) {
  Finding finding = checks::finding_at(Kind::unsupported, about());
  finding.message = compose("warpgrind does not model `{}`{}{}", about_.name, what.empty() ? "" : " ", what);
  finding.label = api.describe_failure(Error::not_supported);
  fail_with(std::move(finding), Error::not_supported);
}

void Call::check_pointer(Address address, size_t size, bool is_write) {
  if (size == 0) return;
  if (address == 0) {
    fail(Error::invalid_value, is_write ? "is given a null pointer to store its result in" : "is given a null pointer",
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
    finding.message = compose("`{}` runs on the host, but its {} lies in {}", about_.name, operand.role,
                              checks::phrase_for(*operand.allocation, finding));
    finding.help = "pass the address of a host variable, and copy that to the device afterwards";
    if (is_write) operand.allocation->definedness.excuse_unwritten();
    fail_with(std::move(finding));
  }
}

void Call::fail_on(std::optional<Finding> finding, Error code) {
  if (finding) fail_with(std::move(*finding), code);
}

void Call::fail_with(Finding finding, Error code) {
  context.failed_calls.insert(about_.name);
  context.log.report(std::move(finding));
  throw Failure{code};
}

}  // namespace warpgrind::core
