#include "cli/sanitizer_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr std::string_view only_by_kind = "checks are left out by kind, with `--checks no-KIND`";

// From `compute-sanitizer --help` and the "Command Line Options" of its manual, up to version 2026.1.
constexpr std::array options = {
    // How its own machinery works, or how it words a report.
    SanitizerOption{"force-synchronization-limit launch-timeout max-connections port num-cuda-barriers "
                    "racecheck-num-workers racecheck-deadlock-timeout racecheck-continue-on-deadlock racecheck-report "
                    "missing-barrier-init-is-fatal destroy-on-device-error demangle prefix strip-paths show-backtrace "
                    "backtrace-short num-callers-device num-callers-host injection-path injection-path32 "
                    "coredump-behavior coredump-name unused-memory-threshold unused-shared-memory-report-limit nvtx",
                    true, "*"},
    SanitizerOption{"force-blocking-launches kill print-session-details ignore-getprocaddress-notfound support-32bit",
                    false, "*"},
    SanitizerOption{"check-bulk-copy check-tensor-ops check-device-heap check-warpgroup-mma check-api-memory-access "
                    "racecheck-memcpy-async report-device-side-allocation-failure",
                    true, "yes", only_by_kind},
    SanitizerOption{"report-api-errors", true, "all extended explicit", "use `--checks no-api-error`"},
    SanitizerOption{"track-stream-ordered-races", true, "all use-before-alloc use-after-free", only_by_kind},
    SanitizerOption{"initcheck-address-space", true, "global shared all", "it takes global, shared or all"},
    SanitizerOption{"print-level racecheck-detect-level", true, "info warn",
                    "warnings are always shown; "
                    "`--checks no-KIND` leaves a kind out"},
    SanitizerOption{"check-exit-code", true, "yes", "a run with no error always exits as the program does"},
    SanitizerOption{"require-cuda-init", true, "yes", "a run in which nothing was checked never passes"},
    SanitizerOption{"language", true, "c", "only CUDA C++ is checked"},
    SanitizerOption{"mode", true, "launch-and-attach", "warpgrind cannot attach to a running program"},
    SanitizerOption{"racecheck-trace-sync", true, "no", "`--trace KERNEL:BLOCK:THREAD` shows what a thread does"},
    SanitizerOption{"save read", true, "", "`--json FILE` saves a report, and `warpgrind report FILE` reads it"},
    SanitizerOption{"xml save-session-details", false, "", "reports come as `--json`, `--sarif` and `--junit`"},
    SanitizerOption{"generate-coredump", false, "", "there is no GPU state to dump; the report names the thread"},
    SanitizerOption{"preload-library", true, "", "run `warpgrind run env LD_PRELOAD=LIBRARY COMMAND`"},
    SanitizerOption{"target-processes-filter", true, "", "every process that was built for checking counts"},
    SanitizerOption{"check-optix check-optix-leaks", false, "", "OptiX is not modelled"},
    SanitizerOption{"check-cache-control", false, "", "prefetches and other cache hints are not checked"},
    SanitizerOption{"detect-missing-module-unload", false, "", "the runtime API unloads its modules itself"},
    SanitizerOption{"track-unused-memory", false, "",
                    "unused memory is not reported, though results that were never written are"},
};

bool is_among(std::string_view words, std::string_view word) {
  return !word.empty() && std::ranges::count(split(words, ' '), word) > 0;
}

}  // namespace

const SanitizerOption* sanitizer_option(std::string_view name) {
  const auto* found = std::ranges::find_if(options, [&](const SanitizerOption& option) {
    return name.starts_with("--") && is_among(option.names, name.substr(2));
  });
  return found == options.end() ? nullptr : found;
}

std::string refusal_of(std::string_view name, std::string_view value) {
  const SanitizerOption& option = *sanitizer_option(name);
  if (option.takes_value && value.empty()) return fmt::format("`{}` needs a value", name);
  if (option.accepted == "*" || is_among(option.accepted, value)) return {};
  return fmt::format("compute-sanitizer's `{}{}{}` is not supported: {}", name, value.empty() ? "" : " ", value,
                     option.refusal);
}

}  // namespace warpgrind
