#include "source/errors/pasted.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "source/errors/draft.h"
#include "source/errors/headers.h"
#include "source/errors/lookalikes.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

constexpr size_t npos = std::string_view::npos;

bool is_one_of(std::string_view word, std::string_view words) {
  return !word.empty() && find_word(words, word) != npos;
}
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_type(std::string_view word) {
  return is_one_of(word,
                   "void int float double char bool short long unsigned signed size_t half inline static volatile");
}

// A name with what stands on either side of it.
struct Word {
  std::string_view code;
  size_t begin = 0;
  size_t end = 0;

  std::string_view text() const { return code.substr(begin, end - begin); }
  std::string_view rest() const { return code.substr(std::min(code.find_first_not_of(" \t", end), code.size())); }
  std::string_view head() const { return code.substr(0, begin == 0 ? 0 : code.find_last_not_of(" \t", begin - 1) + 1); }
  std::string_view previous() const { return word_before(code, head().size()); }
  Word next() const {
    const size_t at = code.size() - rest().size();
    return {code, at, after_name(code, at)};
  }
  bool opens_line() const { return head().empty() || head().ends_with('\n'); }
};

std::vector<Word> words_of(std::string_view code) {
  std::vector<Word> words;
  for (size_t at = 0; at < code.size(); at = std::max(after_name(code, at), at + 1)) {
    if (is_name_character(code[at])) words.push_back({code, at, after_name(code, at)});
  }
  return words;
}

class Search {
 public:
  Search(const std::string& path, std::string text) : draft_(path, std::move(text)) {}

  // Each step sees the text as the earlier ones have mended it.
  PastingDamage run() && {
    for (const auto step : {&Search::line_numbers, &Search::entities, &Search::curly_quotes, &Search::other_characters,
                            &Search::directives, &Search::keywords, &Search::empty_includes, &Search::lost_brackets}) {
      (this->*step)();
      draft_.apply();
    }
    std::ranges::stable_sort(damage_.findings, {}, [](const Finding& finding) { return finding.stack.front().line; });
    return std::move(damage_);
  }

 private:
  struct Words {
    std::string message;
    std::string label;
    std::string help;
  };

  // Places with the same help make one finding.
  Finding& add(size_t offset, const Words& words, bool is_one_character = false) {
    constexpr size_t most_other_places = 6;
    damage_.hides_other_errors |= !is_one_character;
    const Frame place = draft_.place_of(offset);
    const auto [known, is_new] = index_of_.try_emplace(words.help, damage_.findings.size());
    if (is_new) {
      return damage_.findings.emplace_back(Finding{.kind = Kind::compile_error,
                                                   .message = words.message,
                                                   .label = words.label,
                                                   .stack = {place},
                                                   .help = words.help});
    }
    Finding& finding = damage_.findings[known->second];
    const uint32_t last_line = (finding.related.empty() ? finding.stack : finding.related.back().stack).front().line;
    if (place.line != last_line && finding.related.size() < most_other_places)
      finding.related.push_back(
          {words.label == finding.label.str() ? "and here" : words.label, {place}, Role::same_mistake});
    ++finding.count;
    return finding;
  }

  void mend(size_t begin, size_t end, std::string with, const Words& words, bool is_one_character = false) {
    add(begin, words, is_one_character).edits.push_back(draft_.replace(begin, end, std::move(with)));
  }

  // No source starts with a number. The listing's numbers may stand before each line, or all above it.
  void line_numbers() {
    const Words words{"each line starts with its number, as in a listing that was copied whole", "this is no C++",
                      "delete the numbers"};
    const std::string& text = draft_.text();
    std::optional<uint64_t> expected;
    for (const std::string_view line : split(text, '\n')) {
      const size_t first = line.find_first_not_of(" \t");
      if (first == npos) continue;
      if (!is_digit(line[first]) && !expected) return;
      const uint64_t number = std::strtoull(line.data() + first, nullptr, 10);
      if (!is_digit(line[first]) || (expected && (number < *expected || number > *expected + 3))) continue;
      expected = number + 1;
      size_t end = std::min(line.find_first_not_of("0123456789", first), line.size());
      if (line.substr(end).starts_with(" |")) ++end;
      if (end < line.size() && contains(".:|)", line.substr(end, 1))) ++end;
      if (end < line.size() && contains(" \t", line.substr(end, 1))) ++end;
      const size_t begin = line.data() - text.data();
      Finding& finding = add(begin + first, words);
      finding.related.clear();
      finding.edits.push_back(draft_.replace(begin, begin + end, ""));
    }
  }

  void entities() {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> entities = {{{"&lt;", "<"},
                                                                                        {"&gt;", ">"},
                                                                                        {"&amp;", "&"},
                                                                                        {"&quot;", "\""},
                                                                                        {"&apos;", "'"},
                                                                                        {"&#39;", "'"},
                                                                                        {"&#039;", "'"},
                                                                                        {"&#x27;", "'"},
                                                                                        {"&nbsp;", " "}}};
    const std::string& code = draft_.code();
    // In `&lt;`, `lt` may be a variable.
    const auto shows = [&](const auto& entity) {
      const std::string_view name = entity.first.substr(1, entity.first.size() - 2);
      return contains(code, entity.first) &&
             std::ranges::all_of(occurrences(code, name), [&](size_t at) { return at > 0 && code[at - 1] == '&'; });
    };
    if (std::ranges::none_of(entities, shows)) return;
    const std::string_view text = draft_.text();
    for (size_t at = text.find('&'); at != npos; at = text.find('&', at + 1)) {
      for (const auto& [entity, meant] : entities) {
        if (!text.substr(at).starts_with(entity)) continue;
        mend(at, at + entity.size(), std::string(meant),
             {fmt::format("the code holds `{}`, as the HTML of a web page does", entity),
              fmt::format("`{}` stands for `{}`", entity, meant),
              "replace `&lt;`, `&gt;`, `&amp;` and their like with the characters that they stand for"});
      }
    }
  }

  const Lookalike* lookalike_at(size_t offset) const {
    const std::string_view rest = std::string_view(draft_.text()).substr(offset);
    if (rest[0] >= ' ' && rest[0] <= '~') return nullptr;
    const auto* found =
        std::ranges::find_if(lookalikes, [&](const Lookalike& each) { return rest.starts_with(each.character); });
    return found != lookalikes.end() ? found : nullptr;
  }

  void mend_lookalike(size_t at, const Lookalike& found) {
    const std::string meant = found.meant == " " ? "a plain space" : fmt::format("`{}`", found.meant);
    mend(at, at + found.character.size(), std::string(found.meant),
         {fmt::format("the code holds {}, as text pasted from a web page or a document does", found.name),
          found.meant.empty() ? "an invisible character stands here" : "this only looks like " + meant,
          found.meant.empty() ? "delete each one, or type the line again" : "replace each one with " + meant},
         true);
  }

  // A curly quote may open a string, or close one that has no straight quote left to close it.
  void curly_quotes() {
    const std::string_view text = draft_.text();
    char open = 0;
    bool was_opened_straight = false;
    for (size_t at = 0; at < text.size(); ++at) {
      const std::string_view rest = text.substr(at, text.find('\n', at) - at);
      const Lookalike* curly = lookalike_at(at);
      const char c = curly != nullptr && !curly->meant.empty() ? curly->meant[0] : text[at];
      if (open == 0 && (rest.starts_with("//") || rest.starts_with("/*"))) {
        at = std::min(text.find(rest[1] == '/' ? "\n" : "*/", at + 2), text.size());
      } else if (c == '\n' || (open != 0 && c == '\\')) {
        c == '\n' ? void(open = 0) : void(++at);
      } else if (open == 0 ? c == '"' || c == '\'' : c == open) {
        if (open != 0 && curly != nullptr && was_opened_straight && rest.find(open) != npos) continue;
        if (curly != nullptr) mend_lookalike(at, *curly);
        was_opened_straight = curly == nullptr;
        open = open == 0 ? c : '\0';
      }
    }
  }

  void other_characters() {
    for (size_t at = 0; at < draft_.text().size(); ++at) {
      const Lookalike* found = draft_.code()[at] == draft_.text()[at] ? lookalike_at(at) : nullptr;
      if (found != nullptr) mend_lookalike(at, *found);
    }
  }

  // Markdown takes a `#` at the start of a line for a heading.
  void directives() {
    for (const Word& word : words_of(draft_.code())) {
      const std::string_view rest = word.rest();
      const bool is_alone = rest.empty() || rest.starts_with('\n');
      const bool is_directive = is_one_of(word.text(), "define ifdef ifndef undef pragma") ? !word.next().text().empty()
                                : word.text() == "include" ? is_alone || rest.starts_with('<') || rest.starts_with('"')
                                                           : word.text() == "endif" && is_alone;
      if (!word.opens_line() || !is_directive) continue;
      mend(word.begin, word.end, fmt::format("#{}", word.text()),
           {fmt::format("`{}` has lost its `#`, as in text that was formatted for the web", word.text()),
            fmt::format("this should be `#{}`", word.text()), "put `#` before each such line"});
    }
  }

  static bool stands_as_qualifier(const Word& word, std::string_view stem) {
    const Word next = word.next();
    if (next.text().empty() || is_digit(next.text()[0])) return false;
    if (stem == "restrict") return word.head().ends_with('*');
    const bool declares = !next.next().text().empty() || next.rest().starts_with('*') ||
                          next.rest().starts_with("::") || next.rest().starts_with('<');
    return is_type(next.text()) || is_type(word.previous()) ||
           (declares && !is_one_of(word.previous(), "struct class const using typedef define"));
  }

  // The word as CUDA spells it, where it stands as only that could.
  std::string meant_by(const Word& word, bool is_bold) const {
    const std::string_view text = word.text();
    const size_t first = text.find_first_not_of('_');
    if (first == npos || word.previous() == "define") return {};
    const std::string_view stem = text.substr(first, text.find_last_not_of('_') + 1 - first);
    const bool is_called = word.rest().starts_with('(') && !word.head().ends_with('.') &&
                           !word.head().ends_with("::") && !word.head().ends_with("->");
    if (is_one_of(stem, "global device host shared constant managed restrict forceinline noinline")) {
      const bool is_slip = stem != text && text != "__restrict" && !word.next().text().empty();
      return is_bold || is_slip || (stem == text && stands_as_qualifier(word, stem)) ? fmt::format("__{}__", stem) : "";
    }
    if (stem == "launch_bounds" || is_one_of(stem, "VA_ARGS CUDA_ARCH CUDACC")) return fmt::format("__{}__", stem);
    if (is_one_of(stem, "FILE LINE")) {
      const bool is_argument = (word.head().ends_with(',') || word.head().ends_with('(')) &&
                               (word.rest().starts_with(',') || word.rest().starts_with(')'));
      return is_bold || (is_argument && !word.head().ends_with("sizeof(")) ? fmt::format("__{}__", stem) : "";
    }
    constexpr std::string_view functions =
        "syncthreads syncthreads_count syncthreads_and syncthreads_or syncwarp threadfence threadfence_block "
        "threadfence_system "
        "shfl_sync shfl_up_sync shfl_down_sync shfl_xor_sync ballot_sync any_sync all_sync activemask ldg popc";
    return is_called && is_one_of(stem, functions) ? fmt::format("__{}", stem) : "";
  }

  bool is_defined(std::string_view name) const {
    const std::string& code = draft_.code();
    return std::ranges::any_of(occurrences(code, name), [&](size_t at) {
      const Word word{code, at, at + name.size()};
      const bool is_function = word.rest().starts_with('(') && is_type(word.previous());
      return is_function || word.previous() == "define" || word.previous() == "struct" || word.previous() == "class";
    });
  }

  // Markdown takes `__global__` for bold text.
  void keywords() {
    const std::string_view code = draft_.code();
    for (const Word& word : words_of(code)) {
      const bool is_bold = code.substr(0, word.begin).ends_with("**") && code.substr(word.end).starts_with("**");
      const std::string meant = meant_by(word, is_bold);
      if (meant.empty() || meant == word.text() || is_defined(word.text())) continue;
      const size_t stars = is_bold ? 2 : 0;
      mend(word.begin - stars, word.end + stars, meant,
           {fmt::format("`{}` lacks the underscores of `{}`, which formatting for the web often eats", word.text(),
                        meant),
            fmt::format("this should be `{}`", meant), fmt::format("write `{}`", meant)});
    }
  }

  std::vector<std::string> needed_headers() const {
    const std::string& code = draft_.code();
    std::vector<std::string> needed;
    for (const Header& header : headers) {
      const auto is_used = [&](std::string_view name) { return find_word(code, name) != npos; };
      if (std::ranges::any_of(split(header.declares, ' '), is_used) &&
          !contains(code, fmt::format("<{}>", header.name)))
        needed.push_back(fmt::format("<{}>", header.name));
    }
    return needed;
  }

  // HTML takes `<stdio.h>` for a tag.
  void empty_includes() {
    std::vector<std::string> needed = needed_headers();
    const Words words{"an `#include` has lost its header, which a web page took for a tag",
                      "the name in `<>` is missing",
                      needed.empty() ? "put the header's name back, or delete the line"
                                     : "going by the names that the program uses, it needs " +
                                           replaced(replaced(listed(needed), "<", "`<"), ">", ">`")};
    std::string lines;
    for (const std::string& header : needed) lines += (lines.empty() ? " " : "\n#include ") + header;
    if (lines.empty()) lines = " <cuda_runtime.h>";
    for (const Word& word : words_of(draft_.code())) {
      const std::string_view rest = trimmed(word.rest().substr(0, word.rest().find('\n')));
      if (word.text() != "include" || !word.head().ends_with('#') || (!rest.empty() && rest != "<>")) continue;
      const size_t end = rest.empty() ? word.end : rest.data() + rest.size() - word.code.data();
      add(word.head().size() - 1, words)
          .edits.push_back(draft_.replace(word.end, end, std::exchange(lines, " <cuda_runtime.h>")));
    }
  }

  // What stood between the brackets is gone, so there is no certain repair.
  void lost_brackets() {
    const std::vector<Word> words = words_of(draft_.code());
    std::vector<std::string_view> kernels;
    for (auto word = words.begin(); word != words.end(); ++word) {
      const auto name =
          word->text() == "__global__"
              ? std::find_if(word, words.end(), [](const Word& each) { return each.rest().starts_with('('); })
              : words.end();
      if (name != words.end()) kernels.push_back(name->text());
    }
    for (const Word& word : words) {
      std::string brackets(word.rest().substr(0, word.rest().find_first_not_of("<> ")));
      const bool is_call = word.rest().substr(brackets.size()).starts_with('(');
      std::erase(brackets, ' ');
      const bool is_kernel = std::ranges::count(kernels, word.text()) != 0;
      if (is_call &&
          (brackets == "<<>>" || brackets == "<<<>>>" || (is_kernel && (brackets == "<>" || brackets == "<<>")))) {
        add(word.begin,
            {fmt::format("the launch of `{}` has lost its sizes, which a web page took for a tag", word.text()),
             "the grid and the block are missing", "write the launch as `kernel<<<blocks, threads>>>(...)`"});
        continue;
      }
      const bool lacks_parameters = word.text() == "template" && word.opens_line() &&
                                    (word.rest().starts_with('\n') || word.next().text().starts_with("__"));
      const bool lacks_type = word.text().ends_with("_cast") &&
                              is_one_of(word.text(), "static_cast reinterpret_cast const_cast") &&
                              word.rest().starts_with('(');
      const bool lacks_element = damage_.hides_other_errors &&
                                 is_one_of(word.text(), "vector device_vector host_vector") &&
                                 !word.next().text().empty();
      if ((lacks_parameters && damage_.hides_other_errors) || lacks_type || lacks_element) {
        add(word.begin,
            {fmt::format("`{}` has lost what stood in `<>` after it, which a web page took for a tag", word.text()),
             fmt::format("`{}<...>` was meant", word.text()),
             "put back what stood in the angle brackets, such as `<float>` or `<typename T>`"});
      }
    }
  }

  Draft draft_;
  PastingDamage damage_;
  std::map<std::string, size_t> index_of_;
};

}  // namespace

PastingDamage find_pasting_damage(const std::string& path, std::string text) {
  return Search(path, std::move(text)).run();
}

}  // namespace warpgrind::source
