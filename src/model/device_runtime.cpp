#include "model/device_runtime.h"

#include <fmt/core.h>

#include <algorithm>

#include "ptx/link.h"
#include "ptx/parser.h"

namespace warpgrind {
namespace {

constexpr std::string_view declarations = R"(.version 8.0
.target sm_75
.address_size 64
.extern .func (.param .b64 block) malloc(.param .b64 size);
.extern .func free(.param .b64 block);
.extern .func (.param .b64 buffer) __cudaCDP2GetParameterBufferV2(.param .b64 kernel, .param .align 4 .b8 grid[12],
                                                                  .param .align 4 .b8 block[12], .param .b32 shared);
.extern .func (.param .b32 status) __cudaCDP2LaunchDeviceV2(.param .b64 buffer, .param .b64 stream);
.extern .func (.param .b32 status) __cudaCDP2EventRecord(.param .b64 event, .param .b64 stream);
.global .u64 __warpgrind_last_handle = 16;
.global .u8 __warpgrind_no_error[9] = {110, 111, 32, 101, 114, 114, 111, 114};
.global .u8 __warpgrind_some_error[14] = {108, 97, 117, 110, 99, 104, 32, 102, 97, 105, 108, 101, 100};
)";

std::string function(std::string_view name, std::string_view parameters, std::string_view body, int result_bits = 32) {
  return fmt::format(
      ".weak .func (.param .b{0} result) __cudaCDP2{1}({2}) {{\n"
      ".reg .b64 %a, %b;\n.reg .b32 %n;\n.reg .pred %p;\n.reg .b{0} %result;\nmov.b{0} %result, 0;\n"
      "{3}\nst.param.b{0} [result], %result;\nret;\n}}\n",
      result_bits, name, parameters, body);
}

// A copy or a fill is a child grid of one thread, whose `step` handles the byte at `%at`.
std::string transfer(std::string_view name, std::string_view parameters, std::string_view source,
                     std::string_view step) {
  return fmt::format(
             ".weak .entry cuda{0}(.param .b64 to, .param .b64 from, .param .b64 size) {{\n"
             ".reg .b64 %to, %from, %size, %at, %a;\n.reg .b16 %byte;\n.reg .pred %p;\n"
             "ld.param.b64 %to, [to];\nld.param.b64 %from, [from];\nld.param.b64 %size, [size];\nmov.b64 %at, 0;\n"
             "next:\nsetp.ge.u64 %p, %at, %size;\n@%p ret;\n{1}\n"
             "add.u64 %a, %to, %at;\nst.u8 [%a], %byte;\nadd.u64 %at, %at, 1;\nbra next;\n}}\n",
             name, step) +
         function(name, parameters,
                  fmt::format(R"(
{{ .param .b64 kernel; .param .align 4 .b8 one[12]; .param .b32 shared; .param .b64 buffer;
mov.u64 %a, cuda{}; st.param.b64 [kernel], %a; st.param.b32 [shared], 0;
st.param.b32 [one], 1; st.param.b32 [one+4], 1; st.param.b32 [one+8], 1;
call (buffer), __cudaCDP2GetParameterBufferV2, (kernel, one, one, shared);
ld.param.b64 %b, [buffer]; }}
ld.param.b64 %a, [to]; st.b64 [%b], %a;
{} st.b64 [%b+8], %a;
ld.param.b64 %a, [size]; st.b64 [%b+16], %a;
ld.param.b64 %a, [stream];
{{ .param .b64 buffer; .param .b64 where; .param .b32 status;
st.param.b64 [buffer], %b; st.param.b64 [where], %a;
call (status), __cudaCDP2LaunchDeviceV2, (buffer, where);
ld.param.b32 %result, [status]; }})",
                              name, source));
}

std::string definitions() {
  constexpr std::string_view make_handle =
      "ld.param.b64 %a, [handle];\natom.global.add.u64 %b, [__warpgrind_last_handle], 16;\nst.b64 [%a], %b;";
  constexpr std::string_view describe_error =
      "ld.param.b32 %n, [error];\nsetp.eq.u32 %p, %n, 0;\nmov.u64 %a, __warpgrind_no_error;\n"
      "mov.u64 %b, __warpgrind_some_error;\nselp.b64 %result, %a, %b, %p;";
  return function("StreamCreateWithFlags", ".param .b64 handle, .param .b32 flags", make_handle) +
         function("EventCreateWithFlags", ".param .b64 handle, .param .b32 flags", make_handle) +
         function("StreamDestroy", ".param .b64 handle", "") + function("EventDestroy", ".param .b64 handle", "") +
         function("GetErrorString", ".param .b32 error", describe_error, 64) +
         function(
             "Malloc", ".param .b64 pointer, .param .b64 size",
             "ld.param.b64 %a, [size];\n{ .param .b64 bytes; .param .b64 block; st.param.b64 [bytes], %a;\n"
             "call (block), malloc, (bytes); ld.param.b64 %b, [block]; }\n"
             "ld.param.b64 %a, [pointer];\nst.b64 [%a], %b;\nsetp.eq.u64 %p, %b, 0;\nselp.b32 %result, 2, 0, %p;") +
         function("Free", ".param .b64 pointer",
                  "ld.param.b64 %a, [pointer];\n{ .param .b64 block; st.param.b64 [block], %a; call free, (block); }") +
         transfer("MemcpyAsync",
                  ".param .b64 to, .param .b64 from, .param .b64 size, .param .b32 kind, .param .b64 stream",
                  "ld.param.b64 %a, [from];", "add.u64 %a, %from, %at;\nld.u8 %byte, [%a];") +
         transfer("MemsetAsync", ".param .b64 to, .param .b32 value, .param .b64 size, .param .b64 stream",
                  "ld.param.b32 %n, [value]; cvt.u64.u32 %a, %n;", "cvt.u16.u64 %byte, %from;");
}

}  // namespace

ptx::Module with_device_runtime(ptx::Module module) {
  const auto is_of_runtime = [](const ptx::Function& function) { return function.name.starts_with("__cudaCDP2"); };
  if (std::ranges::none_of(module.functions, is_of_runtime)) return module;
  std::vector<ptx::Module> units;
  units.push_back(ptx::parse(std::string(declarations) + definitions()));
  // So that they count as built in, and a finding stands at the user's call.
  for (ptx::Function& function : units[0].functions) std::ranges::fill(function.locations, ptx::Location());
  units.push_back(std::move(module));
  return ptx::link(std::move(units));
}

}  // namespace warpgrind
