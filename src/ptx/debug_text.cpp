#include "ptx/debug_text.h"

#include <algorithm>

#include "ptx/constant.h"

namespace warpgrind::ptx {
namespace {

size_t read_width(Lexer& lexer) {
  if (lexer.accept(".b8")) return 1;
  if (lexer.accept(".b32")) return 4;
  if (lexer.accept(".b64")) return 8;
  if (lexer.accept(".b16")) return 2;
  lexer.fail_expecting("`.b8`, `.b16`, `.b32`, `.b64` or a label");
}

uint64_t read_value(Lexer& lexer, Section& section) {
  if (lexer.at(Token::Kind::number)) return lexer.expect_integer();
  if (lexer.accept('-')) return 0 - lexer.expect_integer();
  if (!lexer.at(Token::Kind::name) && !lexer.at(Token::Kind::directive)) lexer.fail_expecting("a number or a label");
  section.references.push_back({section.bytes.size(), lexer.take()});
  if (!lexer.accept('-')) return read_offset(lexer);
  // The distance between two labels is only ever a length, which no reader here relies on.
  return lexer.accept(Token::Kind::name) ? 0 : 0 - lexer.expect_integer();
}

}  // namespace

void Section::read(Lexer& lexer) {
  lexer.expect('{');
  while (!lexer.accept('}')) {
    if (lexer.at(Token::Kind::name)) {
      labels[lexer.take()] = bytes.size();
      lexer.expect(':');
      continue;
    }
    const size_t width = read_width(lexer);
    do {
      const uint64_t value = read_value(lexer, *this);
      for (size_t byte = 0; byte < width; ++byte) bytes.push_back(static_cast<char>(value >> (8 * byte)));
    } while (lexer.accept(','));
  }
}

std::string_view Section::name_at(uint64_t offset) const {
  const auto found = std::ranges::lower_bound(references, offset, {}, &Reference::offset);
  return found != references.end() && found->offset == offset ? found->name : std::string_view();
}

const Section& DebugText::section(std::string_view name) const {
  static const Section* const empty = new Section;
  const auto found = sections.find(name);
  return found == sections.end() ? *empty : found->second;
}

std::string DebugText::file(uint64_t number) const {
  const auto found = files.find(static_cast<uint32_t>(number));
  return found == files.end() ? std::string() : found->second;
}

}  // namespace warpgrind::ptx
