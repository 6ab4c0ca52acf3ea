#include "support/characters.h"

#include <gmock/gmock.h>

#include "support/check.h"

namespace warpgrind {
namespace {

using namespace std::string_view_literals;

TEST(TextOfFile, HonoursAByteOrderMark) {
  EXPECT_EQ(text_of_file("\xff\xfeg\0\xf6\0\r\0\n\0"sv), "g\u00f6\n");
  EXPECT_EQ(text_of_file("\xfe\xff\0i\x6f\x22"sv), "i\u6f22");
  EXPECT_EQ(text_of_file("\xff\xfe\0\0x\0\0\0"sv), "x");
  EXPECT_EQ(text_of_file("\xef\xbb\xbfx\r\nz"), "x\nz");
}

TEST(TextOfFile, KeepsLatin1ForTheCompilerAndShowsItAsUnknown) {
  EXPECT_EQ(text_of_file("gr\xf6\xdf"), "gr\xf6\xdf");
  EXPECT_EQ(valid_utf8("gr\xf6\xdf \u00e9"), "gr\uFFFD\uFFFD \u00e9");
}

TEST(Paths, SurviveACompilerThatTakesOnlyUtf8) {
  constexpr std::string_view path = "/\u00e9/gr\xf6\xdf?\uFFFD.cu";
  const std::string escaped = path_with_escapes(path);
  EXPECT_EQ(valid_utf8(escaped), escaped);
  EXPECT_EQ(path_with_escapes_undone(escaped), path);
  EXPECT_EQ(path_with_escapes("/\u00e9/a.cu"), "/\u00e9/a.cu");
}

TEST(Check, NamesWhatFailedAndWhere) {
  const int answer = 41;
  EXPECT_THAT([&] { CHECK(answer == 42); }, testing::ThrowsMessage<std::logic_error>(
                                                testing::ContainsRegex("characters_test.cpp:[0-9]+: answer == 42")));
}

}  // namespace
}  // namespace warpgrind
