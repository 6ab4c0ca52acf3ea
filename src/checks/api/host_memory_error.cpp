#include <csignal>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "memory/address_space.h"

namespace warpgrind::checks {
namespace {

void explain_overrun(Finding& finding, const host::Access& access, const Text& phrase, Address base, uint64_t size) {
  const auto offset = static_cast<int64_t>(access.address - base);
  const auto width = static_cast<int64_t>(access.size);
  const std::string_view verb = reads_or_writes(access.is_write);
  finding.message = compose("host code {} {} {}, which holds {}", verb,
                            offset < 0 ? "before the start of" : "past the end of", phrase, counted(size, "byte"));
  if (!access.is_exact() || width <= 0) {
    finding.label = compose("{} {} in all", verb, counted(access.size, "byte"));
  } else if (!access.only_moves && offset % width == 0 && size % width == 0) {
    finding.label = compose("{} element {} of {}", verb, offset / width, size / width);
    if (offset == static_cast<int64_t>(size) && size != 0) {
      finding.help = compose("the last element is {}: stop one earlier, or make room for one more", size / width - 1);
    }
  } else {
    finding.label = compose("{} {}", verb, byte_span(offset, offset + width));
  }
}

void explain_memory_fault(Finding& finding, const host::Crash& crash) {
  const std::string_view verb = reads_or_writes(crash.is_write);
  if (const Allocation* allocation =
          AddressSpace::contains(crash.address) ? AddressSpace::instance().nearest(crash.address) : nullptr) {
    finding.message = compose("host code {} offset {} of {}, which holds {}, and crashes", verb,
                              static_cast<int64_t>(crash.address - allocation->base), phrase_for(*allocation, finding),
                              counted(allocation->size, "byte"));
  } else if (crash.overflowed_stack) {
    finding.message = "host code overflows its stack, and crashes";
    finding.help = "put large arrays in a `std::vector` or make them `static`, and check that recursion ends";
  } else if (crash.is_write && host::is_mapped(crash.address, 1)) {
    finding.message = "host code writes to read-only memory, and crashes";
    finding.help = "string literals and `const` globals cannot be written: copy into an array";
  } else {
    finding.message = compose("host code uses a pointer that {}, and crashes", diagnose_wild_address(crash.address));
  }
}

}  // namespace

Finding bad_host_access(const host::Access& access, uint64_t existing, const HostStack& stack) {
  Finding finding{.kind = Kind::host_memory_error, .stack = stack_of(stack)};
  if (AddressSpace::contains(access.address)) {
    if (const Allocation* allocation = AddressSpace::instance().in_slot(access.address)) {
      explain_overrun(finding, access, phrase_for(*allocation, finding), allocation->base, allocation->size);
      return finding;
    }
  }
  const host::Object object = host::object_near(access.address);
  const Text phrase = phrase_for(object, finding);
  const std::string_view verb = reads_or_writes(access.is_write);
  const host::Absence absence = host::absence_at(access.address + existing);
  if (absence == host::Absence::freed) {
    finding.message = compose("host code {} {} after it was freed", verb, phrase);
  } else if (absence == host::Absence::out_of_scope) {
    finding.message = compose("host code {} {} after its block ended", verb, phrase);
  } else if (object.base != 0) {
    explain_overrun(finding, access, phrase, object.base, object.size);
  } else {
    finding.message =
        compose("host code {} outside {}", verb, object.kind == host::Object::Kind::stack ? phrase : "any buffer");
  }
  return finding;
}

Finding host_crash(const host::Crash& crash) {
  Finding finding{.kind = Kind::host_memory_error, .label = "the program ends here", .stack = stack_of(crash.stack)};
  switch (crash.signal) {
    case SIGFPE: finding.message = "host code divides an integer by zero, and crashes"; break;
    case SIGILL:
      finding.message = "host code reaches an illegal instruction, and crashes";
      finding.help = "check that every function with a result ends in `return`";
      break;
    default: explain_memory_fault(finding, crash);
  }
  return finding;
}

}  // namespace warpgrind::checks
