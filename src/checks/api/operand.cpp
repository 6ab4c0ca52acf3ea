#include "checks/api/operand.h"

#include "checks/wording.h"
#include "memory/address_space.h"

namespace warpgrind::checks {

Operand Operand::locate(std::string_view role, const Box& box, bool is_write) {
  Operand operand{{box}, role, is_write};
  const AddressSpace& space = AddressSpace::instance();
  if (Allocation* allocation = space.find(box.begin)) {
    operand.allocation = allocation->shared_from_this();
  } else if (!AddressSpace::contains(box.begin)) {
    operand.is_pageable = host::is_mapped(box.begin, 1);
  }
  return operand;
}

MemoryUse Operand::use() const {
  MemoryUse use{.allocation = allocation, .extent = {offset(), offset() + box.span()}, .is_write = is_write};
  if (box.is_unbroken()) return use;
  auto bytes = std::make_shared<ByteSet>();
  box.for_each_stretch([&](uint64_t at, uint64_t size) { bytes->add({offset() + at, offset() + at + size}); });
  use.bytes = std::move(bytes);
  return use;
}

Finding finding_at(Kind kind, const ApiCall& call) { return {.kind = kind, .stack = stack_of(call.stack)}; }

Text phrase_for(const host::Object& object, Finding& finding) {
  if (!object.name.empty()) return compose("host variable `{}`", object.name);
  if (object.kind == host::Object::Kind::stack) return "a variable on the host's stack";
  if (object.allocated_at.empty()) return "host memory";
  const bool becomes_subject = finding.subject.space == Subject::Space::none;
  const Name name = introduce({.size = object.size, .allocated_at = object.allocated_at}, finding);
  if (becomes_subject) finding.subject.space = Subject::Space::host;
  if (!object.freed_at.empty()) finding.related.push_back({"it is freed here", stack_of(object.freed_at), Role::free});
  return name.after("host buffer");
}

Text byte_span(int64_t begin, int64_t end) {
  return end - begin == 1 ? compose("byte {}", begin) : compose("bytes {} to {}", begin, end - 1);
}

}  // namespace warpgrind::checks
