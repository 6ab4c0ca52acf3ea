#include "checks/wording.h"

#include <utility>

#include "model/family.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind::checks {
namespace {

Text launch_size(Dim3 size) {
  if (size.z != 1) return compose("dim3({}, {}, {})", size.x, size.y, size.z);
  return size.y != 1 ? compose("dim3({}, {})", size.x, size.y) : compose("{}", size.x);
}

Subject::Space space_of(MemoryKind kind) {
  if (kind == MemoryKind::shared || kind == MemoryKind::dynamic_shared) return Subject::Space::shared;
  return kind == MemoryKind::local ? Subject::Space::local : Subject::Space::global;
}

// A finding about a bad value stands at the operation that made it, where the mending is done.
void move_to_cause(Finding& finding, const Origin& origin, std::string_view use, Text label) {
  if (origin.site == nullptr) return;
  finding.related.push_back({compose("the result {} here", use), std::move(finding.stack)});
  finding.stack = stack_of(origin.site);
  finding.label = std::move(label);
}

Text help_for_unwritten(const MemoryObject& object, const Text& quoted_name) {
  switch (object.kind) {
    case MemoryKind::shared:
    case MemoryKind::dynamic_shared:
      return compose(
          "shared memory starts with arbitrary contents: write every element of {} that is read, "
          "also in threads past the end of the data",
          quoted_name);
    case MemoryKind::local: return compose("give {} a value where it is declared", quoted_name);
    case MemoryKind::heap: return "`malloc` does not clear memory: write it before it is read";
    default:
      return compose("allocating does not clear memory: fill {} first, with `cudaMemset`, a copy or a kernel",
                     quoted_name);
  }
}

// Adds the declaration, the read and the help. Gives "unset local variable `sum`"; empty where the object is unknown.
Text describe_source(const Origin& origin, Finding& finding) {
  Text phrase;
  if (origin.object) {
    const Name name = introduce(*origin.object, finding);
    const bool is_scalar = origin.object->source.size != 0 && origin.object->source.dimensions.empty() &&
                           origin.cause == Origin::Cause::unset_variable;
    phrase = compose("{} {}", is_scalar ? "unset" : "unwritten bytes of", name.after(noun_for(*origin.object)));
    finding.help = help_for_unwritten(*origin.object, name.quoted());
  } else if (origin.cause == Origin::Cause::unset_variable) {
    finding.help = "give the variable a value where it is declared, and let a function return one on every path";
  }
  if (origin.site != nullptr && origin.cause == Origin::Cause::unwritten_memory) {
    finding.related.push_back({"the unwritten bytes are read here", stack_of(origin.site), Role::unset_read});
  }
  return phrase;
}

void explain_unwritten(Finding& finding, const Origin& origin, std::string_view use) {
  if (const Text source = describe_source(origin, finding); !source.empty()) {
    finding.message = compose("a value {}from {} {}", origin.computed_at != nullptr ? "computed " : "", source, use);
  } else if (origin.cause == Origin::Cause::unset_variable) {
    finding.message = compose("the value of a variable that was never set {}", use);
  } else {
    finding.message = compose("a value that nothing wrote {}", use);
  }
  const Site* computed = origin.computed_at;
  const auto is_on_its_line = [&](const Site* site) {
    return site != nullptr && site->line == computed->line && site->file == computed->file;
  };
  if (computed != nullptr && computed->line != 0 && !is_on_its_line(origin.chosen_at) &&
      !(origin.cause == Origin::Cause::unwritten_memory && is_on_its_line(origin.site))) {
    finding.related.push_back({"the unset value enters a computation here", stack_of(computed)});
  }
}

}  // namespace

Stack stack_of(const Site* site) {
  Stack stack;
  for (; site != nullptr; site = site->caller) {
    // The compiler's built-in functions have no lines.
    if (site->line == 0) continue;
    stack.push_back({std::string(site->function), std::string(site->file), site->line, site->column});
  }
  return stack;
}

Stack stack_of(const HostStack& return_addresses) {
  Stack stack;
  // The byte before a return address lies in the call.
  for (const uintptr_t address : return_addresses) {
    const Site* site = script_site(address);
    stack.push_back(site == nullptr
                        ? Frame{.host_address = address - 1}
                        : Frame{std::string(site->function), std::string(site->file), site->line, 0, Frame::in_script});
  }
  return stack;
}

Text counted(uint64_t count, std::string_view noun) { return Text::quantity(warpgrind::counted(count, noun)); }

Text coordinates(Dim3 index) { return compose("({},{},{})", index.x, index.y, index.z); }

Text kernel_name(const Launch& launch) { return without_versioned_scopes(launch.kernel->name); }

Text launch_text(const Launch& launch) {
  const Text shared = launch.dynamic_shared_bytes != 0 ? compose(", {}", launch.dynamic_shared_bytes) : "";
  const Text sizes = compose("<<<{}, {}{}>>>", launch_size(launch.grid), launch_size(launch.block), shared);
  return kernel_name(launch) + Text::quantity(sizes.str());
}

Text Name::spelled(const std::string& before, const std::string& after, const std::string& nameless) const {
  if (!allocated_at && declared.empty()) return replaced(nameless, "buffer", "array");
  if (!allocated_at) return before + declared + after;
  return {nameless, {{0, static_cast<uint32_t>(nameless.size()), *allocated_at, before, after}}, Text(nameless).gist()};
}

Name introduce(const MemoryObject& object, Finding& finding) {
  using Action = Subject::Action;
  const ptx::SourceVariable& source = object.source;
  // Optimised code has no names for its locals.
  Name name{source.name.empty() && object.kind != MemoryKind::local ? "(unnamed)" : source.name};
  if (source.name.empty() && (object.allocated_on_device != nullptr || !object.allocated_at.empty())) {
    name.allocated_at = finding.related.size();
    const std::string_view verb = object.kind == MemoryKind::registered ? "registered" : "allocated";
    finding.related.push_back(
        {object.kind == MemoryKind::texture
             ? compose("{} is created here", name.quoted())
             : compose("{} is {} here, with {}", name.quoted(), verb, counted(object.size, "byte")),
         object.allocated_on_device != nullptr ? stack_of(object.allocated_on_device) : stack_of(object.allocated_at),
         Role::allocation,
         {space_of(object.kind), name.bare(), Action::allocates}});
  } else if (!source.name.empty() && source.line != 0) {
    finding.related.push_back({compose("{} is declared here", name.quoted()),
                               {Frame{.file = source.file, .line = source.line}},
                               Role::declaration,
                               {space_of(object.kind), name.bare(), Action::declares}});
  }
  if (finding.subject.space == Subject::Space::none) finding.subject = {space_of(object.kind), name.bare()};
  return name;
}

Text phrase_for(const MemoryObject& object, Finding& finding) {
  return introduce(object, finding).after(noun_for(object));
}

void add_launch_place(const Launch& launch, Finding& finding, const Text& remark) {
  constexpr uint32_t most_ancestors = 6;
  const Launch* next = &launch;
  for (uint32_t shown = 0; next->member != 0; ++shown) {
    const Family::Member& member = launch.family->member(next->member);
    const Launch& parent = launch.family->member(member.parent).launch;
    if (shown < most_ancestors) {
      finding.related.push_back(
          {compose("`{}` is launched here{}, by thread {} of block {} of `{}`", launch_text(*next),
                   shown == 0 ? remark : Text(), coordinates(parent.block.at(member.launcher.first)),
                   coordinates(parent.grid.at(member.launcher.block)), kernel_name(parent)),
           stack_of(member.launcher.site), Role::launch});
    }
    next = &parent;
  }
  finding.related.push_back({compose("`{}` is launched here{}", launch_text(*next), next == &launch ? remark : Text()),
                             stack_of(launch.launched_at), Role::launch});
  if (!launch.script_arguments.empty()) finding.notes.emplace_back("the kernel is given " + launch.script_arguments);
}

std::string_view noun_for(const MemoryObject& object) {
  const bool array = !object.source.dimensions.empty() || object.source.size == 0;
  switch (object.kind) {
    case MemoryKind::device: return "device buffer";
    case MemoryKind::pinned: return "pinned buffer";
    case MemoryKind::managed:
      return object.source.name.empty() ? "managed buffer" : array ? "managed array" : "managed variable";
    case MemoryKind::registered: return "registered buffer";
    case MemoryKind::heap: return "device heap block";
    case MemoryKind::variable: return array ? "device array" : "device variable";
    case MemoryKind::constant: return array ? "constant array" : "constant variable";
    case MemoryKind::shared: return array ? "shared array" : "shared variable";
    case MemoryKind::dynamic_shared: return "dynamic shared array";
    case MemoryKind::local: return array ? "local array" : "local variable";
    case MemoryKind::parameter: return "kernel parameter";
    case MemoryKind::texture: return "texture or surface object";
  }
  return "object";
}

namespace {

bool is_unborn(const Allocation& allocation) {
  return allocation.freed_on_device == nullptr && allocation.freed_at.empty();
}

}  // namespace

void explain_if_unborn(const Allocation& allocation, const Text& use, Finding& finding) {
  if (!is_unborn(allocation)) return;
  finding.message = compose("{} before its graph has allocated it", use);
  finding.help = "memory that a graph allocates exists only from the graph's launch on: launch the graph first";
}

void add_free_place(const Allocation& allocation, Finding& finding) {
  if (is_unborn(allocation)) return;
  finding.related.push_back(
      {"it is freed here",
       allocation.freed_on_device != nullptr ? stack_of(allocation.freed_on_device) : stack_of(allocation.freed_at),
       Role::free});
}

std::string_view diagnose_wild_address(Address address) {
  constexpr uint64_t plausible_offset = uint64_t{1} << 32;
  const auto near = [&](uint64_t pointer) { return address - pointer + plausible_offset < 2 * plausible_offset; };
  // An index that a null pointer is given rarely reaches further than this.
  constexpr uint64_t plausible_index = uint64_t{1} << 24;
  if (address + plausible_index < 2 * plausible_index) return null_diagnosis;
  // The fills of -ftrivial-auto-var-init=pattern in GCC and Clang, of AddressSanitizer's malloc, and our own.
  for (const uint64_t fill : {0xFE, 0xAA, 0xBE, int{fresh_byte}}) {
    if (near(fill * 0x0101'0101'0101'0101ULL)) return "was never assigned";
  }
  return stray_diagnosis;
}

Finding undefined_value(OriginId origin_id, std::string_view use, Stack where) {
  const Origin& origin = origin_of(origin_id);
  if (origin.cause == Origin::Cause::division_by_zero) {
    Finding finding{.kind = Kind::division_by_zero, .stack = std::move(where)};
    finding.message = compose("an integer is divided by zero, and the result {}", use);
    finding.help = "test the divisor first: a GPU raises no error here and gives a meaningless result";
    move_to_cause(finding, origin, use, "the divisor is zero");
    return finding;
  }
  if (origin.cause == Origin::Cause::absent_lane) {
    Finding finding{.kind = Kind::warp_mask, .stack = std::move(where)};
    finding.message = compose("a shuffle reads a lane that does not take part, and the result {}", use);
    finding.help = "launch whole warps and keep every lane until the shuffle, or leave out what absent lanes give";
    move_to_cause(finding, origin, use, "the source lane is outside the mask, has exited or was never launched");
    return finding;
  }
  Finding finding{.kind = Kind::uninitialized_value, .stack = std::move(where)};
  if (origin.chosen_at != nullptr) {
    finding.related.push_back({compose("the outcome {} here", use), std::move(finding.stack)});
    finding.stack = stack_of(origin.chosen_at);
    use = "decides a branch";
  }
  finding.label = compose("the value {} here", use);
  explain_unwritten(finding, origin, use);
  return finding;
}

Text explain_moved_value(OriginId origin, Finding& finding) {
  const Text source = describe_source(origin_of(origin), finding);
  return source.empty() ? "a variable that was never set" : source;
}

}  // namespace warpgrind::checks
