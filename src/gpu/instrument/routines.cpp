#include "gpu/instrument/routines.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <cstddef>

#include "gpu/instrument/protocol.h"
#include "memory/address_space.h"

namespace warpgrind::gpu {
namespace {

using Names = std::initializer_list<std::string_view>;

std::string call(std::string_view result, std::string_view callee, Names arguments) {
  std::string text = "{\n";
  std::string list;
  for (size_t i = 0; i < arguments.size(); ++i) {
    text += fmt::format(".param .b64 $in{0};\nst.param.b64 [$in{0}], {1};\n", i, arguments.begin()[i]);
    list += fmt::format("{}$in{}", i == 0 ? "" : ", ", i);
  }
  if (result.empty()) return text + fmt::format("call {}, ({});\n}}\n", callee, list);
  return text +
         fmt::format(".param .b64 $out;\ncall ($out), {}, ({});\nld.param.b64 {}, [$out];\n}}\n", callee, list, result);
}

// What the bodies below may name between braces.
fmt::dynamic_format_arg_store<fmt::format_context> constants() {
  fmt::dynamic_format_arg_store<fmt::format_context> store;
  const auto add = [&](const char* name, uint64_t value) { store.push_back(fmt::arg(name, value)); };
  add("table", offsetof(Context, table));
  add("faults", offsetof(Context, faults));
  add("output", offsetof(Context, output));
  add("fault_counts", offsetof(Context, fault_counts));
  add("heap_map", offsetof(Context, heap_map));
  add("heap_mask", offsetof(Context, heap_mask));
  add("heap_bytes", offsetof(Context, heap_bytes));
  add("capacity", offsetof(Log, capacity));
  add("used", offsetof(Log, used));
  add("header", sizeof(Message));
  add("bad_address", Message::bad_address);
  add("bad_offset", Message::bad_offset);
  add("offset_bits", offset_bits);
  add("offset_mask", (uint64_t{1} << offset_bits) - 1);
  add("no_number", PrivateObjects::no_number);
  add("exhausted", Message::exhausted);
  add("tag_shift", tag_shift);
  add("thread_shift", thread_shift);
  add("generic_flag", generic_flag);
  add("width_mask", generic_flag - 1);
  add("table_mask", table_entries - 1);
  add("counter_mask", fault_counter_count - 1);
  add("fault_budget", fault_budget);
  add("longest_text", longest_text);
  add("freed_flag", uint64_t{freed_flag} << 48);
  return store;
}

// One function. Its parameters are in registers of their names, and it leaves any result in `%result` at `$done`.
class Routine {
 public:
  enum class Result : bool { none, some };

  Routine(Result result, std::string_view name, Names parameters) : result_(result) {
    std::string list;
    std::string loads;
    for (const std::string_view parameter : parameters) {
      list += fmt::format("{}.param .b64 $_{}", list.empty() ? "" : ", ", parameter);
      loads += fmt::format(".reg .b64 %{0};\nld.param.b64 %{0}, [$_{0}];\n", parameter);
    }
    text_ = fmt::format(".func {}${}({}) {{\n.reg .b64 %result, %a, %b, %c, %d;\n.reg .b32 %i, %j;\n.reg .pred %p;\n{}",
                        result == Result::some ? "(.param .b64 $result) " : "", name, list, loads);
  }

  Routine& code(std::string_view lines) { return raw(fmt::vformat(lines, constants()) + "\n"); }
  Routine& raw(std::string_view lines) {
    text_ += lines;
    return *this;
  }
  Routine& calls(std::string_view result, std::string_view name, Names arguments) {
    return raw(call_routine(result, name, arguments));
  }
  // Into `%tag`, from `%site`.
  Routine& tag(Message::Kind kind) {
    return raw(fmt::format(".reg .b64 %tag;\nmad.lo.u64 %tag, %site, {}, {};\n", 1 << tag_shift, int{kind}));
  }
  std::string end() const {
    return text_ + "$done:\n" + (result_ == Result::some ? "st.param.b64 [$result], %result;\n" : "") + "ret;\n}\n";
  }

 private:
  Result result_;
  std::string text_;
};

constexpr auto gives = Routine::Result::some;
constexpr auto plain = Routine::Result::none;

constexpr std::string_view thread_into_a = R"(
mov.u32 %i, %ctaid.z; mov.u32 %j, %nctaid.y; mul.lo.u32 %i, %i, %j; mov.u32 %j, %ctaid.y; add.u32 %i, %i, %j;
mov.u32 %j, %nctaid.x; mul.wide.u32 %a, %i, %j; cvt.u64.u32 %b, %ctaid.x; add.u64 %a, %a, %b;
mov.u32 %i, %tid.z; mov.u32 %j, %ntid.y; mul.lo.u32 %i, %i, %j; mov.u32 %j, %tid.y; add.u32 %i, %i, %j;
mov.u32 %j, %ntid.x; mul.lo.u32 %i, %i, %j; mov.u32 %j, %tid.x; add.u32 %i, %i, %j;
shl.b64 %a, %a, {thread_shift}; cvt.u64.u32 %b, %i; or.b64 %a, %a, %b;)";

// Gives where the payload goes, or 0 if the log is full.
std::string open_message() {
  return Routine(gives, "open", {"log", "tag", "value", "bytes"})
      .code(R"(
add.u64 %bytes, %bytes, {header};
add.u64 %a, %bytes, 7; and.b64 %a, %a, -8;
atom.global.add.u64 %c, [%log+{used}], %a;
add.u64 %a, %a, %c;
ld.global.u64 %b, [%log+{capacity}];
mov.u64 %result, 0;
setp.gt.u64 %p, %a, %b;
@%p bra $done;
ld.global.u64 %b, [%log];
add.u64 %c, %c, %b;
st.global.u64 [%c+8], %tag; st.global.u64 [%c+24], %value;)")
      .code(thread_into_a)
      .code(R"(
st.global.u64 [%c+16], %a;
fence.acq_rel.sys;
st.volatile.global.u64 [%c], %bytes;
add.u64 %result, %c, {header};)")
      .end();
}

// Gives the address of the `HeapGranule` for an address, or 0 where there is no heap.
std::string find_granule() {
  return Routine(gives, "granule", {"context", "address"})
      .code(R"(
ld.global.u64 %result, [%context+{heap_map}];
ld.global.u64 %a, [%context+{heap_mask}];
and.b64 %a, %a, %address;
add.u64 %result, %result, %a;)")
      .end();
}

std::string record() {
  return Routine(plain, "record", {"context", "tag", "value"})
      .code(R"(
shr.u64 %a, %tag, {tag_shift}; and.b64 %a, %a, {counter_mask};
ld.global.u64 %c, [%context+{fault_counts}];
mad.lo.u64 %c, %a, 16, %c;
ld.volatile.global.u64 %d, [%c];
setp.le.u64 %p, %d, {fault_budget};
@%p atom.global.add.u64 %d, [%c], 1;
setp.gt.u64 %p, %d, {fault_budget};
@%p exit;
.reg .pred %is_last;
setp.eq.u64 %is_last, %d, {fault_budget};
@%is_last and.b64 %tag, %tag, -256;
@%is_last or.b64 %tag, %tag, {exhausted};
@%is_last bra $log;)")
      .code(thread_into_a)
      .code(R"(
not.b64 %a, %a;
atom.global.max.u64 %b, [%c+8], %a;
setp.ge.u64 %p, %b, %a;
@%p bra $done;
$log:
add.u64 %a, %context, {faults};)")
      .calls("%c", "open", {"%a", "%tag", "%value", "16"})
      .calls("%d", "granule", {"%context", "%value"})
      .code(R"(
setp.eq.u64 %p, %c, 0; setp.eq.or.u64 %p, %d, 0, %p;
@%p bra $done;
ld.volatile.global.u64 %a, [%d]; ld.volatile.global.u64 %b, [%d+8];
st.global.u64 [%c], %a; st.global.u64 [%c+8], %b;)")
      .end();
}

// Another block's shared memory is laid out as the caller's own, so a generic address is first taken to that.
constexpr std::string_view to_own_block = R"(
isspacep.shared::cluster %p, %address;
mov.u32 %i, %cluster_ctarank;
@%p mapa.u64 %address, %address, %i;
)";

// Gives how many bytes from `address` on may be touched: 0 for none, and plenty in memory that is not checked.
std::string room(bool has_clusters) {
  return Routine(gives, "room", {"context", "address", "generic"})
      .code(R"(
setp.eq.u64 %p, %generic, 0;
@%p bra $global;
mov.u64 %result, {longest_text};
isspacep.local %p, %address;
@%p bra $done;
isspacep.param %p, %address;
@%p bra $done;)")
      .raw(std::string(has_clusters ? to_own_block : ""))
      .code(R"(
isspacep.shared %p, %address;
@!%p bra $global;
mov.u64 %a, $dynamic; cvta.shared.u64 %a, %a;
cvt.u64.u32 %b, %dynamic_smem_size; add.u64 %a, %a, %b;
sub.s64 %result, %a, %address; max.s64 %result, %result, 0;
bra $done;
$global:)")
      .raw(hash_address("%i", "%address"))
      .code(R"(
$probe:
ld.global.u64 %a, [%context+{table}];
mad.wide.u32 %a, %i, 16, %a;
ld.global.v2.u64 {{%a, %b}}, [%a];
sub.s64 %result, %b, %address;
setp.ge.u64 %p, %address, %a; setp.lt.and.u64 %p, %address, %b, %p;
@%p bra $done;
add.u32 %i, %i, 1; and.b32 %i, %i, {table_mask};
setp.ne.u64 %p, %b, 0;
@%p bra $probe;
mov.u64 %result, 0;)")
      .calls("%c", "granule", {"%context", "%address"})
      .code(R"(
setp.eq.u64 %p, %c, 0;
@%p bra $done;
ld.volatile.global.u64 %a, [%c]; ld.volatile.global.u64 %b, [%c+8];
setp.ge.s64 %p, %b, 0;
and.b64 %b, %b, 0xFFFFFFFF; sub.u64 %a, %address, %a;
setp.lt.and.u64 %p, %a, %b, %p;
@%p sub.u64 %result, %b, %a;)")
      .end();
}

// `%b` has the room, if any, and `%a` the width. Moves `%address` on to the first word that does not fit.
constexpr std::string_view to_first_misfit = R"(
neg.s64 %a, %a; and.b64 %b, %b, %a; add.u64 %address, %address, %b;)";

std::string refuse() {
  return Routine(plain, "refuse", {"context", "tag", "address", "size", "number"})
      .code(R"(
and.b64 %a, %tag, {width_mask};
setp.lt.u64 %p, %address, %size;
sub.u64 %b, %size, %address; selp.b64 %b, %b, 0, %p;)")
      .code(to_first_misfit)
      .code(R"(
and.b64 %address, %address, {offset_mask}; shl.b64 %number, %number, {offset_bits}; or.b64 %address, %address, %number;
and.b64 %tag, %tag, -256; or.b64 %tag, %tag, {bad_offset};)")
      .calls("", "record", {"%context", "%tag", "%address"})
      .end();
}

std::string check(bool has_clusters, PrivateObjects& objects) {
  return Routine(gives, "check", {"context", "locals", "address", "bytes", "tag"})
      .code(R"(
.reg .b64 %begin, %end, %number;
.reg .pred %is_aligned;
and.b64 %a, %tag, {width_mask}; sub.u64 %a, %a, 1; and.b64 %a, %a, %address;
setp.eq.u64 %is_aligned, %a, 0;
and.b64 %d, %tag, {generic_flag};
setp.eq.u64 %p, %d, 0;
@%p bra $public;
mov.u64 %begin, 0; mov.u64 %end, 0; mov.u64 %number, {no_number};)")
      .raw(has_clusters ? to_own_block : "")
      .raw(objects.search("%address", {"%begin", "%end", "%number"}))
      .code(R"(
setp.eq.u64 %p, %number, {no_number};
@%p bra $public;
add.u64 %a, %address, %bytes;
setp.ge.and.u64 %p, %address, %begin, %is_aligned; setp.le.and.u64 %p, %a, %end, %p;
selp.b64 %result, 1, 0, %p;
@%p bra $done;
sub.u64 %address, %address, %begin; sub.u64 %end, %end, %begin; selp.b64 %end, %end, 0, %is_aligned;)")
      .calls("", "refuse", {"%context", "%tag", "%address", "%end", "%number"})
      .code("bra $done;\n$public:")
      .calls("%b", "room", {"%context", "%address", "%d"})
      .code(R"(
setp.ge.and.u64 %p, %b, %bytes, %is_aligned;
selp.b64 %result, 1, 0, %p;
@%p bra $done;
and.b64 %a, %tag, {width_mask}; selp.b64 %b, %b, 0, %is_aligned;)")
      .code(to_first_misfit)
      .code("and.b64 %tag, %tag, -256; or.b64 %tag, %tag, {bad_address};")
      .calls("", "record", {"%context", "%tag", "%address"})
      .end();
}

std::string send() {
  return Routine(plain, "send", {"context", "tag", "value", "from", "bytes"})
      .code("add.u64 %a, %context, {output};")
      .calls("%c", "open", {"%a", "%tag", "%value", "%bytes"})
      .code(R"(
setp.eq.u64 %p, %c, 0;
@%p bra $done;
$copy:
setp.eq.u64 %p, %bytes, 0;
@%p bra $done;
sub.u64 %bytes, %bytes, 1;
add.u64 %a, %from, %bytes; add.u64 %b, %c, %bytes;
ld.u8 %i, [%a]; st.global.u8 [%b], %i;
bra $copy;)")
      .end();
}

std::string send_text() {
  return Routine(plain, "send_text", {"context", "site", "address"})
      .calls("%c", "room", {"%context", "%address", "1"})
      .code(R"(
min.u64 %c, %c, {longest_text};
mov.u64 %d, 0;
$measure:
setp.eq.u64 %p, %d, %c;
@%p bra $measured;
add.u64 %a, %address, %d; ld.u8 %i, [%a];
add.u64 %d, %d, 1;
setp.ne.u32 %p, %i, 0;
@%p bra $measure;
$measured:)")
      .tag(Message::text)
      .calls("", "send", {"%context", "%tag", "%address", "%address", "%d"})
      .end();
}

std::string send_print() {
  return Routine(plain, "send_print", {"context", "site", "format", "arguments", "bytes"})
      .tag(Message::print)
      .calls("", "send", {"%context", "%tag", "%format", "%arguments", "%bytes"})
      .end();
}

std::string send_assertion() {
  return Routine(plain, "send_assertion", {"context", "site", "condition", "file", "line", "function"})
      .tag(Message::assertion)
      .code("add.u64 %a, %context, {output};")
      .calls("%c", "open", {"%a", "%tag", "%condition", "24"})
      .code(R"(
setp.eq.u64 %p, %c, 0;
@%p bra $done;
st.global.u64 [%c], %file; st.global.u64 [%c+8], %line; st.global.u64 [%c+16], %function;)")
      .end();
}

// Sets the granules of the block at `base`, and one on either side. `facts` is a granule's second half.
std::string mark() {
  return Routine(plain, "mark", {"context", "base", "facts"})
      .code(R"(
and.b64 %d, %facts, 0xFFFFFFFF; add.u64 %d, %d, %base; add.u64 %d, %d, 16;
sub.u64 %c, %base, 16;
$next:)")
      .calls("%a", "granule", {"%context", "%c"})
      .code(R"(
st.volatile.global.u64 [%a], %base; st.volatile.global.u64 [%a+8], %facts;
add.u64 %c, %c, 16;
setp.lt.u64 %p, %c, %d;
@%p bra $next;
fence.acq_rel.gpu;)")
      .end();
}

std::string allocate() {
  return Routine(gives, "allocate", {"context", "place", "size"})
      .code(R"(
mov.u64 %result, 0;
ld.global.u64 %a, [%context+{heap_bytes}]; min.u64 %a, %a, 0xFFFFFFFF;
setp.gt.u64 %p, %size, %a;
@%p bra $done;
add.u64 %a, %size, 32;)")
      .raw(call("%b", "malloc", {"%a"}))
      .code(R"(
setp.eq.u64 %p, %b, 0;
@%p bra $done;
add.u64 %result, %b, 16;
shl.b64 %a, %place, 32; or.b64 %a, %a, %size;)")
      .calls("", "mark", {"%context", "%result", "%a"})
      .end();
}

std::string release() {
  return Routine(plain, "release", {"context", "place", "address", "site"})
      .code("setp.eq.u64 %p, %address, 0;\n@%p bra $done;")
      .calls("%c", "granule", {"%context", "%address"})
      .code(R"(
ld.volatile.global.u64 %a, [%c];
setp.ne.u64 %p, %a, %address;
@%p bra $bad;
atom.global.or.b64 %b, [%c+8], {freed_flag};
setp.lt.s64 %p, %b, 0;
@%p bra $bad;
shl.b64 %a, %place, 48; or.b64 %b, %b, %a; or.b64 %b, %b, {freed_flag};)")
      .calls("", "mark", {"%context", "%address", "%b"})
      .code("sub.u64 %a, %address, 16;")
      .raw(call("", "free", {"%a"}))
      .code("bra $done;\n$bad:")
      .tag(Message::bad_free)
      .calls("", "record", {"%context", "%tag", "%address"})
      .end();
}

}  // namespace

std::string common_routines(bool has_clusters, PrivateObjects& objects) {
  // Taking their addresses makes calls follow the standard convention. With ptxas's own, kernels need more registers,
  // and large ones run out of predicates.
  return open_message() + find_granule() + record() + room(has_clusters) + refuse() + check(has_clusters, objects) +
         send() + send_text() + send_print() + send_assertion() +
         ".global .u64 $standard[] = {$check, $refuse, $record, $send_text, $send_print, $send_assertion};\n";
}

std::string heap_routines() {
  return ".extern .func (.param .b64 result) malloc(.param .b64 size);\n.extern .func free(.param .b64 address);\n" +
         mark() + allocate() + release() + ".global .u64 $standard_on_heap[] = {$allocate, $release};\n";
}

std::string call_routine(std::string_view result, std::string_view name, Names arguments) {
  return call(result, fmt::format("${}", name), arguments);
}

std::string hash_address(std::string_view index, std::string_view address) {
  return fmt::format(
      "{{\n.reg .b64 %slot;\nshr.u64 %slot, {1}, {2};\ncvt.u32.u64 {0}, %slot;\n}}\n"
      "mul.lo.u32 {0}, {0}, {3};\nshr.u32 {0}, {0}, {4};\n",
      index, address, AddressSpace::slot_shift, table_multiplier, 32 - table_bits);
}

}  // namespace warpgrind::gpu
