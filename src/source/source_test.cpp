#include <gmock/gmock.h>

#include "source/errors/diagnostic.h"
#include "source/errors/explain.h"
#include "source/outline.h"
#include "source/scan.h"
#include "source/size_links.h"

namespace warpgrind::source {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Scan, BlanksCommentsAndLiterals) {
  EXPECT_EQ(code_only("a /* b */ \"c\\\"\" 1'000 L'x' R\"(\")\" // d\\\ne\nf"),
            "a         \"   \" 1'000 L' ' R\"   \"      \n \nf");
}

TEST(Scan, FindsIncludes) {
  const auto includes =
      includes_of("#ifndef H\n # include \"a b.h\"\n#if X\n#include <c>\n#endif\n// #include \"d\"\n");
  ASSERT_EQ(includes.size(), 2);
  EXPECT_EQ(std::tuple(includes[0].name, includes[0].quoted, includes[0].guarded), std::tuple("a b.h", true, false));
  EXPECT_EQ(std::tuple(includes[1].name, includes[1].quoted, includes[1].guarded), std::tuple("c", false, true));
}

TEST(Scan, TellsDeviceCodeFromWhatAHostCompilerAccepts) {
  EXPECT_TRUE(holds_device_code("__global__ void k(int* p) {}"));
  EXPECT_TRUE(holds_device_code("void f() { k<< <1, 1>> >(); }"));
  EXPECT_FALSE(holds_device_code("__global__ void k(int* p);\nint main() {}"));
  EXPECT_FALSE(holds_device_code("#ifdef __CUDACC__\n__global__ void k() {}\n#endif"));
  EXPECT_FALSE(holds_device_code("#define LAUNCH \\\n k<<<1, 1>>>()\nauto s = \"k<<<1, 1>>>()\";"));
  EXPECT_FALSE(holds_device_code("friend auto operator<< <T>(Out&, T);"));
}

TEST(Scan, JoinsLaunchesWithoutMovingColumns) {
  EXPECT_EQ(with_joined_launches("k << <n >> 1, m >> > (p); A<B<C<int>> > x;"),
            "k <<< n >> 1, m >>>  (p); A<B<C<int>> > x;");
}

TEST(Outline, SurvivesThePassage) {
  const Outline outline = {{Symbol::Role::local_variable, "x", {"f", "a\tb\n.cu", 3, 4}, 9, 1}, {}};
  EXPECT_EQ(decode_outline(encode_outline(outline)), outline);
  EXPECT_THAT(decode_outline("3\0cut"sv), IsEmpty());
}

TEST(Diagnostics, ReadsEachToolsForm) {
  const auto errors = parse_diagnostics(
      "a (1).cu(7): warning #1-D: unused\n  int x;\n      ^\n\n"
      "a (1).cu(8): error: bad \"name\"\n  f(name);\n    ^\n          detected in instantiation of \"g\" at line 9 of "
      "b.h\n          instantiation of class \"T\" at line 3 of c.cu\n"
      "c.cpp:2:5: error: worse\n    2 | int y\n      |     ^\n"
      "/usr/bin/ld: /d/e.cu:4: undefined reference to `h(int)'\ncollect2: error: ld returned 1 exit status\n"
      "nvcc fatal   : no input\n");
  ASSERT_EQ(errors.size(), 4);
  EXPECT_THAT(errors[0].stack, ElementsAre(Frame{"", "a (1).cu", 8}, Frame{"", "b.h", 9}, Frame{"", "c.cu", 3}));
  EXPECT_EQ(errors[0].token(), "name");
  EXPECT_THAT(errors[1].stack, ElementsAre(Frame{"", "c.cpp", 2, 5}));
  EXPECT_THAT(errors[2].stack, ElementsAre(Frame{"", "/d/e.cu", 4}));
  EXPECT_EQ(plain_name(errors[2].quoted()), "h");
  EXPECT_EQ(errors[3].message, "no input");
  EXPECT_EQ(plain_name("_ZN2ns4workE1?"), "work");
}

TEST(Explain, KeepsOutputThatItCannotRead) {
  const auto findings = explain_compile_errors("something broke\n", {});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0].notes, ElementsAre(testing::Property(&Text::str, HasSubstr("something broke"))));
}

TEST(SizeLinks, AShortCopyExplainsUnsetValuesButNoOverrun) {
  const auto at = [](uint32_t line) { return Stack{{"", "a.cu", line}}; };
  const Finding size = {
      .kind = Kind::suspicious_size, .label = "too few", .stack = at(5), .related = {{"", at(3), Role::allocation}}};
  const auto notes_on = [&](Kind kind, uint32_t allocated) {
    Finding effect = {.kind = kind, .stack = at(1), .related = {{"allocated here", at(allocated)}}};
    name_wrong_sizes(effect, {size});
    std::vector<std::string> notes;
    for (const Text& note : effect.notes) notes.push_back(note.str());
    return notes;
  };
  EXPECT_THAT(notes_on(Kind::uninitialized_value, 3), ElementsAre(HasSubstr("a.cu:5: too few")));
  EXPECT_THAT(notes_on(Kind::uninitialized_value, 4), IsEmpty());
  EXPECT_THAT(notes_on(Kind::out_of_bounds, 3), IsEmpty());
}

}  // namespace
}  // namespace warpgrind::source
