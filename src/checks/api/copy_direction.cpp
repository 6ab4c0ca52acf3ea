#include "checks/api/checks.h"

namespace warpgrind::checks {
namespace {

std::string_view side(bool device) { return device ? "Device" : "Host"; }

Text kind_name(Direction direction) {
  return compose("cudaMemcpy{}To{}", side(direction.from_device), side(direction.to_device));
}

// Pinned and managed memory pass for either side.
bool contradicts(const Operand& operand, bool stated_device) {
  return stated_device ? operand.is_pageable : operand.is_device_only();
}

Text describe(const Operand& operand, Finding& finding) {
  return compose("the {} is {}", operand.role,
                 operand.allocation ? phrase_for(*operand.allocation, finding)
                                    : phrase_for(host::object_near(operand.box.begin), finding));
}

}  // namespace

std::optional<Finding> check_direction(const ApiCall& call, const Operand& source, const Operand& destination,
                                       Direction stated, bool is_symbol, bool holds_result) {
  const bool wrong_source = contradicts(source, stated.from_device);
  const bool wrong_destination = contradicts(destination, stated.to_device);
  if (!wrong_source && !wrong_destination) return std::nullopt;

  Finding finding = finding_at(Kind::copy_direction, call);
  Text facts = wrong_destination ? describe(destination, finding) : "";
  if (wrong_source) facts += (wrong_destination ? " and " : "") + describe(source, finding);
  finding.message = compose("`{}` is told `{}`, but {}", call.name, kind_name(stated), facts);
  const Direction actual{!source.is_on_host(), !destination.is_on_host()};
  finding.label = compose("the pointers say `{}`", kind_name(actual));
  const Edit other_kind{kind_name(stated).str(), kind_name(actual).str()};
  if (is_symbol) {
    finding.help = compose("host code cannot take the address of a `__device__` variable: use `cudaMemcpy{}Symbol`",
                           wrong_destination ? "To" : "From");
  } else if (actual.from_device == stated.to_device && actual.to_device == stated.from_device) {
    // Either the pointers or the kind are the wrong way round. A copy that would fetch nothing, or overwrite a result,
    // is not what was meant.
    const Operand& on_device = actual.from_device ? source : destination;
    const bool is_written = on_device.offset() < on_device.allocation->size &&
                            on_device.allocation->definedness.is_defined({on_device.offset(), on_device.offset() + 1});
    if (actual.from_device ? is_written || holds_result : !holds_result) {
      finding.help = compose("pass `{}`", kind_name(actual));
      finding.edits = {other_kind};
    } else {
      finding.help =
          compose("the destination comes first: swap the two pointers, or else pass `{}`", kind_name(actual));
    }
  } else if (!actual.from_device && !actual.to_device) {
    finding.help = "pass the pointer that `cudaMalloc` set, with no `&` before it";
  } else {
    finding.help = compose("pass `{}`, if these are the pointers that you mean", kind_name(actual));
    if (!source.is_pageable && !destination.is_pageable) finding.edits = {other_kind};
  }
  return finding;
}

}  // namespace warpgrind::checks
