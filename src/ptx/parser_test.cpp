#include "ptx/parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstring>

#include "ptx/container.h"
#include "ptx/link.h"
#include "ptx/source_name.h"

namespace warpgrind::ptx {
namespace {

using Kind = Operand::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

Module parse_items(const std::string& items) {
  return parse(".version 9.0\n.target sm_80\n.address_size 64\n" + items);
}

Function parse_body(const std::string& body) { return parse_items(".entry k() {" + body + "}").functions.at(0); }

Operand last_operand(const std::string& text) {
  return parse_body(".reg .b32 %r<4>; op " + text + ";").instructions.at(0).operands.back();
}

std::string error_of(const std::string& items) {
  try {
    parse_items(items);
  } catch (const ParseError& error) {
    return error.what();
  }
  return "no error";
}

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Parser, ReadsAKernelsSignature) {
  const Module module = parse_items(R"(
    .visible .entry _Z4fillIfEvPT_(.param .u64 .ptr .global .align 16 out, .param .align 4 .b8 box[12])
    .maxntid 128, 2 .minnctapersm 4 { ret; })");
  const Function& kernel = module.functions.at(0);
  EXPECT_TRUE(kernel.is_kernel);
  EXPECT_EQ(kernel.source_name, "fill<float>");
  EXPECT_EQ(kernel.linkage, Linkage::visible);
  EXPECT_THAT(*kernel.max_threads, ElementsAre(128, 2, 1));
  EXPECT_EQ(kernel.variables[kernel.parameters.at(0)].alignment, 8);
  EXPECT_EQ(kernel.variables[kernel.parameters.at(1)].size, 12);
}

TEST(Parser, LetsADefinitionReplaceItsDeclarations) {
  const Module module =
      parse_items(".func f(); .func f() { ret; } .func f(); .extern .global .u32 v; .global .u32 v = 1;");
  ASSERT_EQ(module.functions.size(), 1);
  EXPECT_TRUE(module.functions[0].has_body);
  ASSERT_EQ(module.variables.size(), 1);
  EXPECT_THAT(module.variables[0].initial_bytes, ElementsAre(1, 0, 0, 0));
}

TEST(Parser, ReadsInitialValues) {
  const Module module = parse_items(R"(
    .const .u8 rows[][3] = {{1}, {2, 3}};
    .global .f32 half = 0.5;
    .global .attribute(.managed) .u64 links[2] = {generic(rows)+4, half};
    .global .u8 packed[2] = {7, 0xFF00(generic(rows)+1)};)");
  EXPECT_EQ(module.variables[0].size, 6);
  EXPECT_THAT(module.variables[0].initial_bytes, ElementsAre(1, 0, 0, 2, 3));
  EXPECT_THAT(module.variables[1].initial_bytes, ElementsAre(0, 0, 0, 0x3f));
  EXPECT_TRUE(module.variables[2].managed);
  EXPECT_THAT(module.variables[2].relocations,
              ElementsAre(testing::FieldsAre(0, "rows", 4, 8, 0, true), testing::FieldsAre(8, "half", 0, 8, 0, false)));
  EXPECT_THAT(module.variables[3].relocations, ElementsAre(testing::FieldsAre(1, "rows", 1, 1, 1, true)));
}

TEST(Parser, EvaluatesConstants) {
  EXPECT_EQ(last_operand("-0x10").value, -16);
  EXPECT_EQ(last_operand("017").value, 15);
  EXPECT_EQ(last_operand("(1 << 4) | 2 * 3 - 1").value, 21);
  EXPECT_EQ(last_operand("-8 >> 1 < 0 ? WARP_SZ : 0").value, 32);
  EXPECT_EQ(last_operand("-1U < 0").value, 0);
  EXPECT_EQ(last_operand("0f3F800000").kind, Kind::f32);
  EXPECT_EQ(std::bit_cast<double>(last_operand("-1.5e-1").value), -0.15);
}

TEST(Parser, ReadsEveryKindOfOperand) {
  const Operand address = last_operand("[%r2+-8]");
  EXPECT_EQ(address.value, -8);
  EXPECT_EQ(address.parts.at(0).index, 2);
  EXPECT_EQ(last_operand("[%r1, {%r2, %r3}]").parts.at(1).parts.size(), 2);
  EXPECT_EQ(last_operand("%r1|_").parts.at(1).kind, Kind::sink);
  EXPECT_EQ(last_operand("%tid.x").kind, Kind::special);
  EXPECT_EQ(last_operand("table+12").value, 12);
  EXPECT_TRUE(last_operand("-%r1.b2").negated);
  EXPECT_EQ(last_operand("-%r1.b2").name, "b2");
}

TEST(Parser, GivesEveryCallThreeOperands) {
  const Function f = parse_body(R"(
    .reg .b64 target; .param .b32 in; .param .b32 out;
    shape: .callprototype (.param .b32 _) _ (.param .b32 _);
    call (out), target, (in), shape;
    call.uni g;)");
  EXPECT_EQ(f.instructions.at(0).operands.at(0).parts.at(0).kind, Kind::variable);
  EXPECT_EQ(f.instructions.at(0).operands.at(1).kind, Kind::reg);
  EXPECT_EQ(f.instructions.at(1).operands.at(1).name, "g");
  EXPECT_TRUE(f.instructions.at(1).operands.at(2).parts.empty());
}

TEST(Parser, KeepsTheNamesOfInlineAssemblyInTheirBlocks) {
  const Function f = parse_body(R"(
    .reg .pred %p<2>;
    {.reg.pred %p1; again: @!%p1 bra again; }
    {.reg .v2 .f32 v; again: mov.b64 v, v.y; @%p1 bra again; bra out; }
    out:)");
  EXPECT_EQ(f.instructions.at(0).guard->index, 2);
  EXPECT_TRUE(f.instructions.at(0).guard->negated);
  EXPECT_EQ(f.instructions.at(1).operands.at(0).parts.size(), 2);
  EXPECT_EQ(f.instructions.at(1).operands.at(1).index, 4);
  EXPECT_EQ(f.instructions.at(2).guard->index, 1);
  const auto target = [&](size_t at) { return f.labels.at(f.instructions.at(at).operands.at(0).index).instruction; };
  EXPECT_THAT((std::array{target(0), target(2), target(3)}), ElementsAre(0, 1, 4));
}

TEST(Parser, ReadsJumpTables) {
  const Function f = parse_body(".reg .b32 i; table: .branchtargets b, a; brx.idx i, table; a: ret; b: ret;");
  const Label& table = f.labels.at(f.instructions.at(0).operands.at(1).index);
  EXPECT_EQ(f.labels.at(table.targets.at(0)).instruction, 2);
  EXPECT_EQ(f.labels.at(table.targets.at(1)).instruction, 1);
}

TEST(Parser, CallsThroughAnAlias) {
  const Module module =
      parse_items(".func real() { ret; } .func other(); .alias other, real; .entry k() { call other; }");
  EXPECT_EQ(module.functions.at(2).instructions.at(0).operands.at(1).name, "real");
}

TEST(Parser, GoesOnAfterAStatementThatItCannotRead) {
  const Function f = parse_body(".reg .pred p; @p ld.u32 {p, #}, [; .novel 3; ret;");
  ASSERT_EQ(f.instructions.size(), 3);
  EXPECT_TRUE(f.instructions[0].unreadable);
  EXPECT_TRUE(f.instructions[0].guard);
  EXPECT_EQ(f.instructions[1].spelling, "<.novel 3>");
  EXPECT_EQ(f.instructions[2].spelling, "ret");
}

TEST(Parser, RefusesMalformedTextWithItsLine) {
  EXPECT_EQ(error_of("\n.global .u32 x"), "line 5: expected `;`, found the end of the text");
  EXPECT_THAT(error_of(".entry k() { ret;"), HasSubstr("expected `}`"));
  EXPECT_THAT(error_of(".entry k() { bra nowhere; }"), HasSubstr("`nowhere`"));
  EXPECT_THAT(error_of(".func f() {} .func f() {}"), HasSubstr("defined twice"));
  EXPECT_THAT(error_of(".global .u8 a[1] = {1, 2};"), HasSubstr("too many initial values"));
  EXPECT_THAT(error_of(".global .u8 a[1 / 0];"), HasSubstr("division by zero"));
  EXPECT_THROW(parse(""), ParseError);
}

TEST(Parser, BoundsNestingAndSizes) {
  EXPECT_THAT(error_of(".entry k() " + repeated("{", 100000)), HasSubstr("nested more than"));
  EXPECT_THAT(error_of(".global .u8 a[" + repeated("(", 100000)), HasSubstr("nested more than"));
  EXPECT_THAT(error_of(".global .u64 a[1000000000][1000000000];"), HasSubstr("too large"));
  EXPECT_THAT(error_of(".global .u8 a[2][500000000] = {{1}, {2}};"), HasSubstr("too much memory"));
  EXPECT_THAT(error_of(".entry k() { .reg .b32 r<4000000000>; }"), HasSubstr("too many registers"));
  EXPECT_TRUE(parse_body("op " + repeated("[a,", 100000) + ";").instructions.at(0).unreadable);
}

TEST(SourceName, DropsWhatTheUserDidNotWrite) {
  EXPECT_EQ(function_source_name("plain"), "plain");
  EXPECT_EQ(function_source_name("_ZN13_INTERNAL_abc2ns3sumIiEET_S2_"), "ns::sum<int>");
  EXPECT_EQ(function_source_name("_ZN12_GLOBAL__N_14stepEv"), "step");
  EXPECT_EQ(function_source_name("_ZNK3VecltERKS_"), "Vec::operator<");
  EXPECT_EQ(function_source_name("_ZNK3VeccviEv"), "Vec::operator int");
  EXPECT_EQ(function_source_name("_ZZ4mainENKUliE_clEi"), "main::{lambda(int)#1}::operator()");
  EXPECT_EQ(function_source_name("__nv_static_4_unit__Z4stepv"), "step");
  EXPECT_EQ(function_source_name("_Z3runI200" + std::string(200, 'T') + "Evv"), "run<...>");
  EXPECT_EQ(function_source_name("_ZN2ns3runI2000" + std::string(2000, 'T') + "EEvv"), "ns::run<...>");
  EXPECT_EQ(variable_source_name("_ZZ6reducePfE4tile"), "tile");
  EXPECT_EQ(variable_source_name("_ZN2ns5tableE"), "ns::table");
}

Module link_items(std::initializer_list<std::string> texts) {
  std::vector<Module> units;
  for (const std::string& text : texts) units.push_back(parse_items(text));
  return link(std::move(units));
}

TEST(Link, KeepsInternalNamesApart) {
  const Module module = link_items({
      ".global .u32 count = 1; .visible .entry a() { ld.u32 _, [count]; }",
      ".global .u32 count = 2; .global .u64 at = count; .visible .entry b() { ld.u32 _, [count]; }",
  });
  const std::string& renamed = module.variables.at(1).name;
  EXPECT_NE(renamed, "count");
  EXPECT_EQ(module.functions.at(0).instructions.at(0).operands.at(1).parts.at(0).name, "count");
  EXPECT_EQ(module.functions.at(1).instructions.at(0).operands.at(1).parts.at(0).name, renamed);
  EXPECT_EQ(module.variables.at(2).relocations.at(0).symbol, renamed);
}

TEST(Link, PrefersVisibleDefinitionsToWeakOnesAndDeclarations) {
  const Module module = link_items(
      {".extern .func f();", ".weak .func f() { trap; }", ".visible .func f() { ret; }", ".weak .func f() { trap; }"});
  ASSERT_EQ(module.functions.size(), 1);
  EXPECT_EQ(module.functions[0].instructions.at(0).spelling, "ret");
  EXPECT_THROW(link_items({".visible .func f() {}", ".visible .func f() {}"}), LinkError);
}

template <class Number>
void put(std::string& bytes, size_t at, Number value) {
  std::memcpy(&bytes[at], &value, sizeof value);
}

std::string entry(uint16_t kind, uint32_t architecture, const std::string& payload, uint32_t compressed_size = 0) {
  std::string bytes(64, '\0');
  put(bytes, 0, kind);
  put<uint32_t>(bytes, 4, bytes.size());
  put<uint64_t>(bytes, 8, payload.size() + 2);
  put(bytes, 16, compressed_size);
  put(bytes, 28, architecture);
  return bytes + payload + std::string(2, '\0');
}

std::string container(const std::string& entries) {
  std::string bytes(16, '\0');
  put(bytes, 0, 0xBA55ED50);
  put<uint16_t>(bytes, 6, bytes.size());
  put<uint64_t>(bytes, 8, entries.size());
  return bytes + entries;
}

EmbeddedPtx::Status status_of(const std::string& bytes) {
  return read_container(std::as_bytes(std::span(bytes))).status;
}

TEST(Container, TellsWhyThereIsNoText) {
  EXPECT_EQ(status_of(container(entry(2, 80, "code"))), EmbeddedPtx::Status::absent);
  EXPECT_EQ(status_of(container(entry(1, 80, "zzzz", 4))), EmbeddedPtx::Status::malformed);
  EXPECT_EQ(status_of(container(entry(1, 80, "text").substr(0, 66))), EmbeddedPtx::Status::malformed);
  EXPECT_EQ(status_of("not a container at all"), EmbeddedPtx::Status::malformed);
}

TEST(Container, FindsTheBestTextOfEachLinkedUnit) {
  const std::string first =
      container(entry(1, 100, "new") + entry(1, 75, "old") + entry(2, 90, "code") + entry(1, 90, "best"));
  const std::string second = container(entry(1, 90, "only"));
  const std::string compressed = container(entry(1, 80, "zzzz", 4));
  const std::array<const void*, 4> units = {first.data(), second.data(), compressed.data(), nullptr};
  struct {
    uint32_t magic = 0x466243B1;
    uint32_t version = 1;
    const void* data;
    const void* linked;
  } wrapper{.data = second.data(), .linked = units.data()};
  EXPECT_THAT(find_embedded_ptx(&wrapper).texts, ElementsAre("only"));
  wrapper.version = 2;
  EXPECT_THAT(find_embedded_ptx(&wrapper).texts, ElementsAre("best", "only"));
}

// Innermost first: `inner:7 < k:20`.
std::string chain(const Function& function, size_t instruction) {
  std::string text;
  for (uint32_t at = function.instructions.at(instruction).location; at != 0; at = function.locations[at].inlined_at) {
    text += (text.empty() ? "" : " < ") + function.locations[at].function + ":" +
            std::to_string(function.locations[at].line);
  }
  return text;
}

TEST(DebugInfo, FollowsInlinedCallsInLineMarks) {
  const Module module = parse_items(R"(
    .entry k() {
      .loc 1 20 3
      .loc 1 7 5, function_name names+2, inlined_at 1 20 3
      first;
      .loc 1 0 0
      second;
      .loc 1 21 3
      third;
    }
    .file 1 "caf\303\251 \"1\".cu"
    .section .debug_str { names: .b8 120,0,95,90,49,102,118,0 })");
  const Function& k = module.functions.at(0);
  EXPECT_EQ(chain(k, 0), "f:7 < k:20");
  EXPECT_EQ(chain(k, 1), "f:7 < k:20");
  EXPECT_EQ(chain(k, 2), "k:21");
  EXPECT_EQ(k.locations.back().file, "caf\303\251 \"1\".cu");
}

// `int t[2][3]` in the depot, `int n` in a list of registers, `int s` in shared memory, and an inlined call of `f`.
constexpr std::string_view with_dwarf = R"(
  .shared .align 4 .b8 mangled[4];
  .entry k() {
    .local .align 4 .b8 depot[32];
    .reg .b32 %r<3>;
    .loc 1 20 3
  begin: before;
  from:
    .loc 1 7 5
    inside;
  to:
    .loc 1 21 3
    after;
  end:
  }
  .file 1 "a.cu"
  .section .debug_loc { .b64 begin, from .b8 5,0, 144,177,228,149,1 .b64 from, end .b8 5,0, 144,178,228,149,1 .b64 0, 0 }
  .section .debug_abbrev {
    .b8 1,17,1, 0,0                          // unit
    .b8 2,36,0, 11,11, 0,0                   // base type: size
    .b8 3,1,1, 73,17, 0,0                    // array: type
    .b8 4,33,0, 55,11, 0,0                   // subrange: count
    .b8 5,46,0, 3,8, 0,0                     // abstract function: name
    .b8 6,46,1, 17,1, 18,1, 0,0              // function: range
    .b8 7,52,0, 3,8, 73,17, 59,11, 2,10, 0,0 // variable: name, type, line, location
    .b8 8,52,0, 3,8, 73,17, 2,6, 0,0         // variable: name, type, location list
    .b8 9,29,0, 49,17, 17,1, 18,1, 88,11, 89,11, 0,0, 0
  }
  .section .debug_info {
    .b32 0 .b16 2 .b32 .debug_abbrev .b8 8, 1
    .b8 2,4                                  // at 12
    .b8 3,12, 4,2, 4,3, 0                    // at 14
    .b8 5,102,0                              // at 21
    .b8 7,115,0,12,2, 9,3 .b64 mangled
    .b8 6 .b64 begin, end
    .b8 7,116,0,14,19, 11,3 .b64 depot .b8 35,8
    .b8 8,110,0,12 .b32 .debug_loc
    .b8 9,21 .b64 from, to .b8 1,20
    .b8 0, 0
  })";

TEST(DebugInfo, TakesCallsAndVariablesFromDwarf) {
  const Module module = parse_items(std::string(with_dwarf));
  const Function& k = module.functions.at(0);
  EXPECT_EQ(chain(k, 0), "k:20");
  EXPECT_EQ(chain(k, 1), "f:7 < k:20");
  EXPECT_EQ(chain(k, 2), "k:21");
  ASSERT_EQ(k.depot_variables.size(), 1);
  EXPECT_EQ(k.depot_variables[0].offset, 8);
  EXPECT_THAT(k.depot_variables[0].source, testing::FieldsAre("t", 24, 4, ElementsAre(2, 3), "", 19,
                                                              testing::Field(&ElementType::size, 4), ElementType()));
  EXPECT_FALSE(k.registers.at(0).source);
  EXPECT_EQ(k.registers.at(1).source.value().name, "n");
  EXPECT_EQ(k.registers.at(2).source.value().name, "n");
  EXPECT_EQ(module.variables.at(0).source.value().name, "s");
}

TEST(DebugInfo, KeepsTheLinesWhereDwarfIsDamaged) {
  std::string text(with_dwarf);
  text.replace(text.find(".b8 6 .b64 begin"), 5, ".b8 99");
  const Module module = parse_items(text);
  EXPECT_EQ(chain(module.functions.at(0), 1), "k:7");
  EXPECT_EQ(module.variables.at(0).source.value().name, "s");
}

TEST(Lines, AModuleWithNoneGetsThoseOfItsText) {
  const Module module = parse(".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n\nret;\n}\n");
  const Function& kernel = module.functions[0];
  const Location& place = kernel.locations[kernel.instructions[0].location];
  EXPECT_EQ(place.file, "<ptx>");
  EXPECT_EQ(place.line, 6);
}

}  // namespace
}  // namespace warpgrind::ptx
