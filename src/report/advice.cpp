#include "report/advice.h"

#include <algorithm>

#include "finding/compose.h"
#include "report/surroundings.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string without_blanks(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  return text;
}

// An output with `=` starts out unset, whatever the variable held.
Advice advise_on_unset_variable(const Entry& entry, SourceFiles& files) {
  const Frame* declaration = frame_of(entry, Role::declaration);
  if (declaration == nullptr) return {};
  const std::string& name = entry.finding.subject.name.str();
  const Surroundings around(*declaration, files);
  for (uint32_t line = declaration->line; line <= around.function().last; ++line) {
    const size_t keyword = std::min(find_word(around.code(line), "asm"), find_word(around.code(line), "__asm__"));
    const std::string text = keyword != npos ? without_blanks(around.text(around.statement(line))) : "";
    const size_t operand = text.find("\"(" + name + ')');
    const size_t constraint = operand == npos || operand == 0 ? npos : text.rfind('"', operand - 1);
    if (constraint == npos || text[constraint + 1] != '=') continue;
    const std::string letters = text.substr(constraint + 2, operand - constraint - 2);
    return {compose("write `\"+{0}\"({1})` in place of `\"={0}\"({1})`, so that `{1}` keeps its value where the `asm` "
                    "does not set it",
                    letters, name),
            {{compose("`\"={}\"` discards the value of `{}`, and the `asm` does not always give it one", letters, name),
              {around.at(line, keyword)}}}};
  }
  const std::string declared = without_blanks(around.code(around.statement()));
  return contains(declared, name + '=') || contains(declared, name + '{') ? Advice{""} : Advice{};
}

// `auto scratch = *(Scratch*)shared;` gives each thread a copy.
Advice advise_on_unset_shared(const Entry& entry, SourceFiles& files) {
  const Frame* read = frame_of(entry, Role::unset_read);
  if (read == nullptr) return {};
  const Surroundings around(*read, files);
  const std::string_view code = around.code(read->line);
  const size_t equals = code.find('=');
  const std::string_view declarator = trimmed(code.substr(0, equals));
  const std::string_view copy = word_before(declarator, declarator.size());
  const std::string_view type = trimmed(declarator.substr(0, declarator.size() - copy.size()));
  if (equals == npos || copy.empty() || (type != "auto" && !type.ends_with("Storage"))) return {};
  const std::string value = without_blanks(std::string(code.substr(equals + 1)));
  const bool is_whole =
      value.starts_with("*reinterpret_cast") || value.starts_with("*(") ||
      (value.starts_with(entry.finding.subject.name.str()) && !contains(value, "[") && !contains(value, "("));
  const bool is_computed_with = std::ranges::any_of(entry.finding.related, [&](const Related& related) {
    return !related.stack.empty() && contains(related.stack.front().function, "::");
  });
  if (!is_whole || (!is_computed_with && !contains(code, "Storage"))) return {};
  return {
      compose("declare `{1}` as a reference, `{0}& {1}`, so that all threads work on the shared memory itself", type,
              copy),
      {{compose("`{}` is a private copy: each thread gets its own, and sees nothing of what the others write", copy),
        {around.at(read->line, copy.data() - code.data())}}}};
}

// The line of the directive that may keep a barrier out of the build; 0 if some barrier of `lines` is under none.
uint32_t directive_over_barriers(const Surroundings& around, Surroundings::Lines lines) {
  std::vector<uint32_t> open;
  uint32_t directive = 0;
  for (uint32_t line = lines.first; line <= lines.last; ++line) {
    const std::string code = without_blanks(std::string(around.code(line)));
    if (code.starts_with("#if")) open.push_back(line);
    if (code.starts_with("#endif") && !open.empty()) open.pop_back();
    if (!contains(code, "__syncthreads")) continue;
    if (open.empty()) return 0;
    directive = open.back();
  }
  return directive;
}

Advice advise_on_barrier(const Entry& entry, SourceFiles& files) {
  const Frame* other = frame_of(entry, Role::other_access);
  const Frame& own = entry.spot.callers.front();
  if (other == nullptr || other->file != own.file || other->function != own.function) return {};
  const auto [first, last] = std::minmax(own.line, other->line);
  const Surroundings around(own, files);
  const bool has_barrier = contains(around.code({first, last}), "__syncthreads");
  const bool is_called_twice = entry.spot.callers.size() > 1;
  const std::string above = around.code({around.function().first, first});
  const bool is_in_loop = find_word(above, "for") != npos || find_word(above, "while") != npos;
  if (first == last)
    return {compose("call `__syncthreads()` between one use of `{}` and the next", entry.finding.subject.name)};
  const std::string_view between_turns = is_in_loop ? "; in a loop, also between the end of one turn and the next" : "";
  if (const uint32_t directive = directive_over_barriers(around, {first, last})) {
    return {
        compose("the condition on line {} may leave `__syncthreads()` out of the build: always call it between lines "
                "{} and {}{}",
                directive, first, last, between_turns)};
  }
  if (has_barrier && (is_in_loop || is_called_twice)) {
    return {compose("call `__syncthreads()` after line {} too, before line {} runs again; every thread must reach it",
                    last, first)};
  }
  if (has_barrier)
    return {compose("a `__syncthreads()` stands between lines {} and {}, but these threads do not meet at it", first,
                    last)};
  return {compose("call `__syncthreads()` between lines {} and {}, where every thread reaches it{}", first, last,
                  between_turns)};
}

Advice advise_on_fence(const Entry& entry, SourceFiles& files) {
  const Surroundings around(entry.spot.callers.front(), files);
  const Surroundings::Lines function = around.function();
  for (uint32_t line = function.first; line <= function.last; ++line) {
    if (const size_t at = find_word(around.code(line), "__threadfence_block"); at != npos) {
      return {"write `__threadfence()` in place of each `__threadfence_block()` that guards this data",
              {{"this fence does not reach other blocks", {around.at(line, at)}}}};
    }
  }
  return {};
}

Advice advise_on_host_variable(const Entry& entry, SourceFiles& files) {
  const std::string& name = entry.finding.subject.name.str();
  const Surroundings around(entry.spot.callers.front(), files);
  for (uint32_t line = 1; !name.empty() && line <= around.file().last; ++line) {
    const std::string_view code = around.code(line).substr(0, around.code(line).find_first_of("(="));
    const size_t at = find_word(code, name);
    if (at == npos || (!contains(code, "__device__") && !contains(code, "__constant__"))) continue;
    return {compose("use `{0}` by name inside the kernel, or pass the address that `cudaGetSymbolAddress` gives for it",
                    name),
            {{compose("`{}` is declared here", name), {around.at(line, at)}, Role::declaration}}};
  }
  return {};
}

// `(&a[0][0])[i]`, `*((float*)a + i)`, and `s[i].a[j]`, whose bounds PTX does not tell.
bool may_flatten(const std::string& code, bool has_name) {
  for (size_t at = code.find("*("); at != npos; at = code.find("*(", at + 1)) {
    const bool multiplies = at > 0 && (is_name_character(code[at - 1]) || code[at - 1] == ']' || code[at - 1] == ')');
    if (!multiplies || word_before(code, at).ends_with("return")) return true;
  }
  return contains(code, ")[") || contains(code, "*)") || contains(code, "*>") ||
         (!has_name && (contains(code, "].") || contains(code, "]->")));
}

bool is_declared_empty(const Entry& entry, const Surroundings& around) {
  const std::string code = without_blanks(around.code({around.function().first, around.frame().line}));
  const std::string& name = entry.finding.subject.name.str();
  const size_t first = code.find(name + '[');
  return first != npos && code.substr(first).starts_with(name + "[0]") && first > 0 &&
         (is_name_character(code[first - 1]) || code[first - 1] == ',');
}

}  // namespace

const Frame* frame_of(const Entry& entry, Role role) {
  for (size_t i = 0; i < entry.finding.related.size(); ++i) {
    const Stack& callers = entry.related_spots[i].callers;
    if (entry.finding.related[i].role == role && !callers.empty()) return &callers.front();
  }
  return nullptr;
}

Advice advise(const Entry& entry, SourceFiles& files) {
  const Finding& finding = entry.finding;
  if (entry.spot.callers.empty()) return {};
  switch (finding.clue.sort) {
    case Clue::Sort::overrun: return advise_on_overrun(entry, files);
    case Clue::Sort::inner_index: return advise_on_inner_index(entry, files);
    case Clue::Sort::missing_barrier: return advise_on_barrier(entry, files);
    case Clue::Sort::missing_fence: return advise_on_fence(entry, files);
    default: break;
  }
  if (finding.kind == Kind::host_pointer_on_device) return advise_on_host_variable(entry, files);
  if (finding.kind != Kind::uninitialized_value && finding.kind != Kind::unwritten_result) return {};
  if (finding.subject.space == Subject::Space::shared) return advise_on_unset_shared(entry, files);
  return advise_on_unset_variable(entry, files);
}

bool source_agrees(const Entry& entry, SourceFiles& files) {
  using enum Proviso::Source;
  const Proviso::Source wanted = entry.finding.proviso.source;
  if (wanted == anything || entry.finding.stack.empty()) return true;
  const bool is_about_subscripts = wanted == nested_subscripts || wanted == no_flattening;
  if (!is_about_subscripts && entry.spot.callers.empty()) return wanted == no_empty_array;
  const Surroundings around(is_about_subscripts ? entry.finding.stack.front() : entry.spot.callers.front(), files);
  if (!is_about_subscripts) return is_declared_empty(entry, around) == (wanted == empty_array);
  const std::string code = without_blanks(around.code(around.statement()));
  const std::string& name = entry.finding.subject.name.str();
  const bool shows_subscripts = contains(code, "][") && contains(code, std::string(unqualified(name)) + '[');
  return !code.empty() && !may_flatten(code, !name.empty()) && (wanted == no_flattening || shows_subscripts);
}

}  // namespace warpgrind
