#include "core/newer_gpu.h"

#include <fmt/format.h>

#include <atomic>
#include <string>

#include "api/cudart/presented_device.h"
#include "checks/api/operand.h"
#include "core/context.h"
#include "host/events.h"
#include "support/text.h"

namespace warpgrind::runtime {
namespace {

// Of an H100.
constexpr uint64_t newer_shared_bytes = 227 << 10;
constexpr uint64_t newer_multiprocessors = 132;

std::atomic<bool> is_meant_for_newer = false;

void report_newer_limit(Call& call, std::string_view what) {
  Finding finding = checks::finding_at(Kind::unsupported, call.about());
  finding.message =
      fmt::format("`{}` asks for {}, which only a newer GPU than warpgrind presents can give", call.about().name, what);
  finding.label = "this fails on compute capability 8.0";
  finding.notes = {"the call is carried out all the same, so that the rest is checked"};
  report(std::move(finding));
}

}  // namespace

bool allow_newer_shared_size(Call& call, uint64_t bytes) {
  if (runtime().gpu != nullptr || bytes > newer_shared_bytes) return false;
  report_newer_limit(call, fmt::format("{} bytes of shared memory for a block", bytes));
  return true;
}

void allow_newer_grid(Call& call, Launch& launch) {
  const uint64_t room = launch.resident_blocks / presented::dimensions().multiprocessors * newer_multiprocessors;
  const uint64_t blocks = launch.grid.count();
  if (!is_meant_for_newer || runtime().gpu != nullptr || !launch.cooperative || blocks <= launch.resident_blocks ||
      blocks > room)
    return;
  report_newer_limit(call, fmt::format("{} cooperating blocks", blocks));
  launch.resident_blocks = room;
}

// A constructor calls this for each source that was built for a newer architecture: `sm_90a_12_2f61` stands for
// `sm_90a`, with code for it at line 12 of the file whose name is in hexadecimal. Line 0 says that there is none.
WARPGRIND_API void warpgrind_meant_for(const char* declaration) {
  const host::Running scope(host::Running::ours);
  is_meant_for_newer = true;
  const std::vector<std::string_view> parts = split(declaration, '_');
  if (parts.size() != 4 || parts[2] == "0") return;
  Frame place{.line = static_cast<uint32_t>(std::stoul(std::string(parts[2])))};
  for (size_t at = 0; at < parts[3].size(); at += 2)
    place.file += static_cast<char>(std::stoi(std::string(parts[3].substr(at, 2)), nullptr, 16));
  report({.kind = Kind::unsupported,
          .message = fmt::format("warpgrind does not model code that only `sm_{}` compiles", parts[1]),
          .label = "this is left out, since warpgrind builds for compute capability 8.0",
          .stack = {place},
          .help = "to check the program as an older GPU runs it, build it with `-arch=sm_80`"});
}

}  // namespace warpgrind::runtime
