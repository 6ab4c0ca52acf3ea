#include "checks/api/checks.h"
#include "checks/wording.h"
#include "host/shadow.h"

namespace warpgrind::checks {
namespace {

Text help_for(const Operand& operand, int64_t offset, uint64_t size) {
  const uint64_t span = operand.box.span();
  if (static_cast<int64_t>(span) < 0) return "the size is negative or has wrapped: compute it in `size_t`";
  if (offset < 0 || static_cast<uint64_t>(offset) > size) {
    return "check the offset that is added to the pointer: it counts elements, not bytes";
  }
  if (!operand.box.is_unbroken()) {
    return compose("{} that start {} bytes apart need {} bytes: check the height, and that the pitch is the {}'s own",
                   counted(operand.box.rows(), "row"), operand.box.pitch, span, operand.role);
  }
  if (size != 0 && static_cast<uint64_t>(offset) == size) {
    return compose("the {} points just past the last element: indices end one below the count", operand.role);
  }
  if (offset != 0)
    return compose("only {} are left from where the {} points", counted(size - offset, "byte"), operand.role);
  if (size > 1 && (span == size * 2 || span == size * 4 || span == size * 8)) {
    return compose("the size is {} times the buffer's: check that both count bytes, with the same `sizeof`",
                   span / size);
  }
  return compose("make the {} at least {} long{}", operand.role, counted(span, "byte"),
                 size > 1 ? compose(", or pass a size of at most {}", size) : "");
}

void explain(Finding& finding, const ApiCall& call, const Operand& operand, const Text& object, Address base,
             uint64_t size) {
  const auto offset = static_cast<int64_t>(operand.box.begin - base);
  const uint64_t span = operand.box.span();
  finding.message = compose("`{}` {} {} {} {}{}, which holds {}", call.name, reads_or_writes(operand.is_write),
                            counted(span, "byte"), operand.is_write ? "to" : "from",
                            offset != 0 ? compose("offset {} of ", offset) : Text(), object, counted(size, "byte"));
  finding.label = offset < 0 ? compose("the {} starts {} too early", operand.role, counted(-offset, "byte"))
                             : compose("the {} is {} short", operand.role, counted(offset + span - size, "byte"));
  finding.help = help_for(operand, offset, size);
  // The values of `cudaMemcpyKind` are 1 to 3.
  if (call.name.find("Symbol") != std::string_view::npos && offset >= 1 && offset <= 3) {
    finding.help = "the fourth argument is an offset, not the `cudaMemcpyKind`: leave it out, or put `0` before it";
  }
  if (span >> 60 != 0) return;
  const PictureSpan touched{offset, offset + static_cast<int64_t>(span),
                            compose("`{}` {}", call.name, reads_or_writes(operand.is_write)).str()};
  finding.picture.buffer = BufferPicture{.name = object, .size = size, .touched = {touched}};
}

}  // namespace

std::optional<Finding> check_pitch(const ApiCall& call, const Operand& operand) {
  const Box& box = operand.box;
  const bool slices_overlap = box.depth > 1 && box.slice_pitch < box.pitch * box.height;
  if (box.pitch >= box.width && !slices_overlap) return std::nullopt;
  Finding finding = finding_at(Kind::copy_out_of_bounds, call);
  if (box.pitch < box.width) {
    finding.message = compose("`{}` is given a {} pitch of {} for rows that are {} wide", call.name, operand.role,
                              counted(box.pitch, "byte"), counted(box.width, "byte"));
    finding.label = "the pitch is smaller than the width";
    finding.help = compose("a pitch counts bytes, not elements: for rows with no padding, pass {}", box.width);
  } else {
    finding.message = compose("`{}` takes {} from each slice, but the {}'s slices have {}", call.name,
                              counted(box.height, "row"), operand.role, box.slice_pitch / box.pitch);
    finding.help = "set `ysize` of the `cudaPitchedPtr` to the number of rows in a slice";
  }
  return finding;
}

std::optional<Finding> check_within_allocation(const ApiCall& call, const Operand& operand) {
  if (!operand.allocation) return std::nullopt;
  const Allocation& allocation = *operand.allocation;
  if (operand.offset() <= allocation.size && operand.box.span() <= allocation.size - operand.offset()) {
    return std::nullopt;
  }
  Finding finding = finding_at(Kind::copy_out_of_bounds, call);
  explain(finding, call, operand, phrase_for(allocation, finding), allocation.base, allocation.size);
  return finding;
}

std::optional<Finding> check_still_on_stack(const ApiCall& call, const Operand& operand, const host::Object& variable) {
  if (variable.base == 0) return std::nullopt;
  const host::Object now = host::object_near(operand.box.begin);
  if (now.base == variable.base && now.name == variable.name) return std::nullopt;
  Finding finding = finding_at(Kind::host_memory_error, call);
  finding.message = compose("a graph {} {} after its function returned", reads_or_writes(operand.is_write),
                            phrase_for(variable, finding));
  return finding;
}

void blame_replay(const HostStack& launched_at, Finding& finding) {
  finding.label = "the graph records this copy, and keeps only the address";
  finding.related.push_back({"the graph is launched here, and copies again", stack_of(launched_at)});
  finding.help = "keep the host's buffer alive for as long as the graph may be launched";
}

std::vector<Finding> host_side_overrun(const ApiCall& call, const Operand& operand, uint64_t existing) {
  const host::Object object = host::object_near(operand.box.begin);
  const host::Absence absence = host::absence_at(operand.box.begin + existing);
  const bool is_gone = absence == host::Absence::freed || absence == host::Absence::out_of_scope;
  Finding finding = finding_at(is_gone ? Kind::host_memory_error : Kind::copy_out_of_bounds, call);
  const Text phrase = phrase_for(object, finding);
  if (is_gone) {
    finding.message = compose("`{}` {} {} after {}", call.name, reads_or_writes(operand.is_write), phrase,
                              absence == host::Absence::freed ? "it was freed" : "its block ended");
    finding.label = compose("the {} no longer exists", operand.role);
    return {finding};
  }
  const bool known = object.base != 0;
  Finding if_empty = finding;
  explain(finding, call, operand, phrase, known ? object.base : operand.box.begin, known ? object.size : existing);
  // The compiler gives 1 byte to an array that is declared with none.
  if (known && object.size == 1 && !object.name.empty()) {
    explain(if_empty, call, operand, phrase, object.base, 0);
    if_empty.subject = finding.subject = {Subject::Space::host, object.name};
    if_empty.help = compose("`{}` is declared with `[0]` elements: give it room for {}", object.name,
                            counted(operand.box.span(), "byte"));
    if_empty.proviso.source = Proviso::Source::empty_array;
    finding.proviso.source = Proviso::Source::no_empty_array;
    return {if_empty, finding};
  }
  if (known && object.size == sizeof(void*) && !object.name.empty()) {
    finding.notes.push_back(compose("if `{0}` is a pointer, pass `{0}` and not `&{0}`", object.name));
  }
  if (known && object.size == sizeof(std::vector<int>) && !object.name.empty()) {
    finding.notes.push_back(compose("if `{0}` is a `std::vector`, pass `{0}.data()` and not `&{0}`", object.name));
  }
  return {finding};
}

}  // namespace warpgrind::checks
