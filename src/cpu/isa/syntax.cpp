#include "cpu/isa/syntax.h"

#include <algorithm>
#include <array>

#include "ptx/spelling.h"
#include "support/text.h"

namespace warpgrind::cpu::isa {
namespace {

struct WordClass {
  std::string_view name;
  std::string_view words;
};

constexpr auto word_classes = std::to_array<WordClass>({
    {".rnd", ".rn|.rz|.rm|.rp"},
    {".irnd", ".rni|.rzi|.rmi|.rpi"},
    {".cmp", ".eq|.ne|.lt|.le|.gt|.ge"},
    {".ucmp", ".eq|.ne|.lt|.le|.gt|.ge|.lo|.ls|.hi|.hs"},
    {".fcmp", ".eq|.ne|.lt|.le|.gt|.ge|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan"},
    {".bool", ".and|.or|.xor"},
    {".op2", ".add|.min|.max"},
    {".int", ".u32|.s32"},
    {".layout", ".row|.col"},
});

void add_choices(std::string_view word, std::span<const ptx::Type> types, std::vector<std::string>& choices) {
  if (const size_t colon = word.find(':'); colon != std::string_view::npos) {
    if (std::ranges::count(types, ptx::type_named(word.substr(colon + 1))) == 0) return;
    word = word.substr(0, colon);
  }
  if (word == ".type" || word == ".dtype" || word == ".atype") {
    choices.push_back(std::string(".").append(ptx::name_of(types[word == ".atype" ? 1 : 0])));
    return;
  }
  const auto* word_class = std::ranges::find(word_classes, word, &WordClass::name);
  for (const std::string_view choice : split(word_class == word_classes.end() ? word : word_class->words, '|')) {
    choices.emplace_back(choice);
  }
}

// Removes one word or bracketed group from the front of `syntax`, and returns what it may stand for.
std::vector<std::string> take_choices(std::string_view& syntax, std::span<const ptx::Type> types) {
  std::vector<std::string> choices;
  std::string_view group = syntax.substr(0, syntax.find_first_of(".{(", 1));
  size_t length = group.size();
  if (syntax[0] == '{' || syntax[0] == '(') {
    if (syntax[0] == '{') choices.emplace_back();
    length = syntax.find_first_of("})") + 1;
    group = syntax.substr(1, length - 2);
  }
  syntax.remove_prefix(length);
  for (const std::string_view word : split(group, '|')) add_choices(word, types, choices);
  return choices;
}

bool keeps_its_order(std::string_view word) {
  return ptx::type_named(word) || word == "s4" || word == "u4" || word == "row" || word == "col" ||
         word.starts_with("e4m3") || word.starts_with("e5m2");
}

}  // namespace

std::string_view opcode_of(std::string_view syntax) { return syntax.substr(0, syntax.find_first_of(".{( ")); }

std::vector<std::string> expand(std::string_view syntax, std::span<const ptx::Type> types) {
  std::vector<std::string> spellings = {std::string(opcode_of(syntax))};
  syntax.remove_prefix(spellings[0].size());
  while (!syntax.empty()) {
    const std::vector<std::string> choices = take_choices(syntax, types);
    std::vector<std::string> longer;
    longer.reserve(spellings.size() * choices.size());
    for (const std::string& start : spellings) {
      for (const std::string& choice : choices) longer.push_back(start + choice);
    }
    spellings = std::move(longer);
  }
  return spellings;
}

std::string canonical(std::string_view text) {
  const ptx::Spelling spelling(text);
  std::vector<std::string_view> words = spelling.modifiers();
  std::ranges::sort(std::ranges::stable_partition(words, keeps_its_order));
  std::string key(spelling.opcode());
  for (const std::string_view word : words) (key += '.') += word;
  return key;
}

}  // namespace warpgrind::cpu::isa
