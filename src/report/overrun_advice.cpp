// Finds the comparison that let a bad index through, or that is missing.
#include <algorithm>
#include <set>

#include "finding/compose.h"
#include "report/advice.h"
#include "report/surroundings.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t npos = std::string_view::npos;

// What stands in each pair of square brackets.
std::vector<std::string> subscripts_in(std::string_view code) {
  std::vector<std::string> subscripts;
  for (size_t open = code.find('['); open != npos; open = code.find('[', open + 1))
    subscripts.emplace_back(trimmed(code.substr(open + 1, after_brackets(code, open) - open - 2)));
  return subscripts;
}

// `index` is compared with `limit`.
struct Guard {
  Frame place;
  std::string index;
  std::string sign;
  std::string limit;

  // As `i <= n` and `if (i > n) return` do.
  bool lets_limit_through() const { return sign == "<=" || sign == ">"; }
  std::string text() const { return index + ' ' + sign + ' ' + limit; }
};

std::optional<Guard> guard_at(const Surroundings& around, uint32_t line, size_t at, const std::string& index) {
  const std::string_view code = around.code(line);
  const std::string_view before = trimmed(code.substr(0, at));
  const std::string_view rest = trimmed(code.substr(at + index.size()));
  const std::string sign(rest.substr(0, rest.find_first_not_of("<>=")));
  const bool starts_condition =
      before.ends_with('(') || before.ends_with(';') || before.ends_with("&&") || before.ends_with("||");
  const std::string following = around.code({line, line + 1});
  const bool leaves = contains(following, "return") || contains(following, "break") || contains(following, "continue");
  if (!starts_condition || (sign != "<" && sign != "<=" && !(leaves && (sign == ">" || sign == ">="))))
    return std::nullopt;
  size_t end = sign.size();
  while (end < rest.size() && !contains(");&|?,", rest.substr(end, 1)))
    end = rest[end] == '(' ? after_brackets(rest, end) : end + 1;
  const std::string limit(trimmed(rest.substr(sign.size(), end - sign.size())));
  return limit.empty() || limit == "0" ? std::nullopt : std::optional(Guard{around.at(line, at), index, sign, limit});
}

// The nearest comparison of `index` above the access.
std::optional<Guard> guard_of(const Surroundings& around, const std::string& index) {
  const uint32_t first = around.function().first;
  for (uint32_t line = around.frame().line; !index.empty() && line >= first && line > 0; --line) {
    for (const size_t at : occurrences(around.code(line), index)) {
      if (std::optional<Guard> guard = guard_at(around, line, at, index)) return guard;
    }
  }
  return std::nullopt;
}

// In `row * n + column`, either one too many leaves the matrix.
std::optional<Guard> loose_guard_of_part(const Surroundings& around, const std::string& subscript) {
  const size_t product = subscript.find('*');
  const size_t sum = subscript.rfind('+');
  if (product == npos || sum == npos || sum < product) return std::nullopt;
  const std::string width(trimmed(subscript.substr(product + 1, sum - product - 1)));
  std::optional<Guard> guard = guard_of(around, std::string(trimmed(subscript.substr(sum + 1))));
  if (guard && guard->lets_limit_through() && guard->limit == width) return guard;
  guard = guard_of(around, std::string(trimmed(subscript.substr(0, product))));
  return guard && guard->lets_limit_through() && !contains(guard->limit, "-") ? guard : std::nullopt;
}

std::string underlined(const Entry& entry, const Surroundings& around) {
  const std::string_view code = around.code(around.frame().line);
  const std::optional<Location>& location = entry.spot.location;
  const bool fits =
      location && location->column != 0 && location->text.size() == code.size() && location->column <= code.size();
  return std::string(fits ? code.substr(location->column - 1, location->length) : code);
}

bool allocation_counts_bytes(const Entry& entry, SourceFiles& files) {
  const Frame* allocation = frame_of(entry, Role::allocation);
  if (allocation == nullptr) return true;
  const Surroundings around(*allocation, files);
  const std::string code = around.code(around.statement());
  return contains(code, "size") || contains(code, "Size") || contains(code, "ytes") || !contains(code, "cudaMalloc");
}

Advice tighten(const Guard& guard, const Text& name, uint64_t index) {
  return {compose("write `{} {} {}`; or, if that index is needed, make `{}` larger", guard.index,
                  guard.sign == "<=" ? "<" : ">=", guard.limit, name),
          {{compose("`{}` lets the index reach {}", guard.text(), index), {guard.place}}}};
}

}  // namespace

Advice advise_on_overrun(const Entry& entry, SourceFiles& files) {
  const Clue& clue = entry.finding.clue;
  const Text& name = entry.finding.subject.name;
  const Surroundings around(entry.spot.callers.front(), files);
  const std::string function = around.code({around.function().first, around.frame().line});
  const bool steps_in_bytes = contains(function, "char") || contains(function, "int8") || contains(function, "sizeof");
  if (clue.has_pitch && !steps_in_bytes && (contains(function, "pitch") || contains(function, "Pitch")))
    return {"the pitch counts bytes, not elements: a row starts at `(T *)((char *)base + row * pitch)`"};

  std::vector<std::string> subscripts = subscripts_in(underlined(entry, around));
  const bool is_one_index =
      !subscripts.empty() && std::ranges::count(subscripts, subscripts[0]) == std::ssize(subscripts);
  const std::string subscript = is_one_index ? subscripts[0] : "";
  const std::optional<Guard> guard = guard_of(around, subscript);
  if (guard && guard->lets_limit_through() && clue.index == clue.elements && !contains(guard->limit, "-") &&
      !(clue.size_may_be_count && !allocation_counts_bytes(entry, files)))
    return tighten(*guard, name, clue.index);
  if (!entry.finding.help.empty()) return {};
  if (const std::optional<Guard> part = guard ? std::nullopt : loose_guard_of_part(around, subscript)) {
    return {compose("write `{} {} {}`", part->index, part->sign == "<=" ? "<" : ">=", part->limit),
            {{compose("`{}` lets `{}` go one too far", part->text(), part->index), {part->place}}}};
  }
  if (clue.size_may_be_count && !allocation_counts_bytes(entry, files))
    return {
        compose("`{}` has as many bytes as it should have elements: multiply its size by `sizeof` an element", name)};
  if (guard) {
    return {compose("the limit `{}` is more than the {} that `{}` holds: allocate that many, or lower the limit",
                    guard->limit, Text::quantity(counted(clue.elements, "element")), name),
            {{compose("`{}` lets the index reach {}", guard->text(), clue.index), {guard->place}}}};
  }
  const bool may_be_guarded = subscript.empty() && find_word(function, "if") != npos;
  if (clue.is_thread_index && !may_be_guarded) {
    return {compose(
        "more threads were launched than `{}` has elements: guard with `if ({} < n)`, where `n` is their number", name,
        subscript.empty() ? "i" : subscript)};
  }
  if (clue.index != clue.elements || clue.elements == 0) return {};
  return {compose("keep the index below {}, or make `{}` large enough for the highest one", clue.elements, name)};
}

void drop_overruns_of_bad_rows(std::vector<Entry>& entries) {
  std::set<std::tuple<std::string, uint32_t, std::string>> rows;
  const auto key_of = [](const Entry& entry, const std::string& name) {
    return std::tuple(entry.finding.stack.front().file, entry.finding.stack.front().line, name);
  };
  for (const Entry& entry : entries) {
    if (entry.finding.clue.sort == Clue::Sort::inner_index)
      rows.insert(key_of(entry, entry.finding.subject.name.str()));
  }
  std::erase_if(entries, [&](const Entry& entry) {
    const Finding& finding = entry.finding;
    return finding.kind == Kind::out_of_bounds && finding.clue.sort != Clue::Sort::inner_index &&
           !finding.stack.empty() && rows.contains(key_of(entry, finding.subject.name.str()));
  });
}

Advice advise_on_inner_index(const Entry& entry, SourceFiles& files) {
  const Clue& clue = entry.finding.clue;
  const Surroundings around(entry.spot.callers.front(), files);
  const std::string_view code = around.code(around.frame().line);
  const std::string name(unqualified(entry.finding.subject.name.str()));
  const std::vector<size_t> mentions = name.empty() ? std::vector<size_t>() : occurrences(code, name);
  if (mentions.size() != 1)
    return {compose("keep each index within its own dimension, here 0 to {}", clue.elements - 1)};
  const size_t first = code.find('[', mentions[0]);
  const size_t second = first == npos ? npos : after_brackets(code, first);
  if (second >= code.size() || code[second] != '[') return {};
  const std::string outer = subscripts_in(code.substr(first))[0];
  const std::string inner = subscripts_in(code.substr(second))[0];
  const std::optional<Guard> guard = guard_of(around, inner);
  if (guard && guard->lets_limit_through() && clue.index == clue.elements) return tighten(*guard, name, clue.index);
  const std::optional<Guard> outer_guard = guard_of(around, outer);
  const Frame* declaration = frame_of(entry, Role::declaration);
  const std::string declared =
      declaration != nullptr ? std::string(Surroundings(*declaration, files).code(declaration->line)) : "";
  const std::vector<std::string> extents =
      subscripts_in(declared.substr(std::min(find_word(declared, name), declared.size())));
  if (outer_guard && extents.size() > 1 && outer_guard->limit == extents[1] && extents[0] != extents[1]) {
    return {compose("`{1}` stays below `{3}`, the second extent, so the indices look swapped: write `{0}[{2}][{1}]`",
                    name, outer, inner, extents[1])};
  }
  return {compose("keep each index within its own dimension, here 0 to {}, or make that dimension larger",
                  clue.elements - 1)};
}

}  // namespace warpgrind
