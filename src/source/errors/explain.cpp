#include "source/errors/explain.h"

#include <algorithm>
#include <array>
#include <set>

#include "source/errors/cause.h"
#include "source/errors/pasted.h"
#include "source/scan.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

// The first to recognise an error explains it, so the more particular come first.
constexpr auto recognisers = std::to_array<Recogniser*>({
    unmarked_wide_text,
    notebook_command,
    macro_with_semicolon,
    unpaired_brace,
    texture_reference,
    maskless_warp_function,
    removed_name,
    device_number_as_location,
    changed_signature,
    launch_of_non_kernel,
    kernel_called_plainly,
    launch_with_two_brackets,
    kernel_with_result,
    missing_flag,
    broken_rule,
    write_to_constant,
    host_code_on_device,
    device_code_on_host,
    shared_array_of_runtime_size,
    array_of_runtime_size,
    arithmetic_on_vectors,
    shared_array_too_large,
    constant_array_too_large,
    wrong_atomic_argument,
    missing_library,
    missing_definition,
    missing_file,
    stray_word,
    missing_semicolon,
    unknown_kernel,
    variable_out_of_scope,
    missing_header,
    checking_macro,
    misspelt_name,
});

constexpr size_t max_quoted_lines = 6;
constexpr size_t max_other_places = 4;

// Counts from the end, since a line's first macro is often all that preprocessing changes.
uint32_t column_of_sign(std::string_view excerpt, size_t caret, std::string_view code) {
  if (caret >= excerpt.size()) return 0;
  size_t column = code.size();
  for (auto left = std::ranges::count(excerpt.substr(caret), excerpt[caret]); left > 0; --left) {
    column = column == 0 ? std::string::npos : code.rfind(excerpt[caret], column - 1);
    if (column == std::string::npos) break;
  }
  return column + 1;
}

// Counts the words before the caret, since preprocessing moves columns but seldom adds a word of the user's.
uint32_t column_of(const Diagnostic& diagnostic, std::string_view code) {
  const std::string excerpt = code_only(diagnostic.excerpt);
  const std::string_view token = diagnostic.token();
  if (token.empty()) return column_of_sign(excerpt, diagnostic.caret, code);
  size_t column = find_word(code, token);
  for (size_t at = find_word(excerpt, token); at < diagnostic.caret; at = find_word(excerpt, token, at + 1)) {
    if (const size_t next = find_word(code, token, column + 1); next != std::string::npos) column = next;
  }
  return column + 1;
}

Error examine(const Diagnostic& diagnostic, const Evidence& evidence) {
  Error error = {diagnostic};
  if (!error.stack.empty()) {
    Frame& place = error.stack.front();
    if (place.column == 0) place.column = column_of(diagnostic, evidence.code_at(place));
    error.place = place;
  }
  if (error.says(" has no member")) {
    error.undefined = error.quoted(1);
  } else if (error.message.ends_with("\" is undefined") || error.says("was not declared in this scope") ||
             error.says(" is not a member of ") || error.says(" undeclared")) {
    error.undefined = error.quoted();
  }
  return error;
}

struct Group {
  Cause cause;
  std::vector<Error> errors;
  Stack repeats;                 // Where the same cause is at work again.
  bool has_lost_parser = false;  // It has taken statements for declarations, so the rest of the file is noise.

  bool is_syntax_error() const { return cause.derails || errors.front().says("expected "); }
  const Frame& place() const { return cause.place ? *cause.place : errors.front().place; }
};

class Grouper {
 public:
  explicit Grouper(const Evidence& evidence) : evidence_(evidence) {}

  void add(Error error) {
    std::optional<Cause> cause;
    for (size_t i = 0; i < recognisers.size() && !cause; ++i) cause = recognisers[i](error, evidence_);
    Group* origin = cause && cause->derails ? nullptr : syntax_error_behind(error);
    if (!groups_.empty() && groups_.back().cause.hides_the_rest) origin = &groups_.back();
    if (origin != nullptr) return origin->errors.push_back(std::move(error));
    const std::string key = cause                     ? cause->key
                            : error.undefined.empty() ? error.lines[0]
                                                      : error.place.file + error.message;
    auto group = std::ranges::find_if(groups_, [&](const Group& g) { return g.cause.key == key; });
    if (group != groups_.end() && cause) {
      add_related(group->cause, *cause);
      for (const Edit& edit : cause->edits) {
        if (std::ranges::count(group->cause.edits, edit) == 0) group->cause.edits.push_back(edit);
      }
      if (!cause->derails) group->repeats.push_back(cause->place.value_or(error.place));
    } else if (group == groups_.end()) {
      group = std::ranges::find_if(groups_, [&](const Group& g) { return follows_from(error, cause.has_value(), g); });
    }
    if (group == groups_.end()) group = groups_.insert(group, {cause.value_or(Cause{key, error.message})});
    // The host's and the device's pass over a source may both complain.
    const auto is_same = [&](const Error& other) { return other.lines[0] == error.lines[0]; };
    if (std::ranges::none_of(group->errors, is_same)) group->errors.push_back(std::move(error));
  }

  const std::vector<Group>& groups() const { return groups_; }

 private:
  static void add_related(Cause& cause, const Cause& repeat) {
    for (const Related& related : repeat.related) {
      if (std::ranges::find(cause.related, related) == cause.related.end()) cause.related.push_back(related);
    }
  }

  // After a syntax error nvcc skips ahead, past declarations and braces, and then complains of what it has missed.
  Group* syntax_error_behind(const Error& error) {
    const auto last = std::ranges::find_if(groups_.rbegin(), groups_.rend(), [&](const Group& group) {
      return group.is_syntax_error() && same_file(group.place(), error.place) && group.place().line < error.place.line;
    });
    if (last == groups_.rend()) return nullptr;
    last->has_lost_parser |= error.says("expected a declaration") || error.says("explicit type is missing") ||
                             (error.says("has no storage class") && contains(error.excerpt, "("));
    const Frame skipped = evidence_.code_below(last->place());
    const bool was_declared = evidence_.variable_visible_at(error.place, error.undefined) != nullptr ||
                              declares(evidence_.code_at(skipped), error.undefined);
    return last->has_lost_parser || was_declared ? &*last : nullptr;
  }

  bool follows_from(const Error& error, bool is_explained, const Group& group) const {
    if (error.place.line == 0) return false;
    if (group.cause.derails && same_file(group.place(), error.place) && !is_explained &&
        evidence_.end_of_code_above(error.place).line == group.place().line) {
      return true;
    }
    const bool lacks_type = std::ranges::any_of(error.lines, [](auto& line) { return contains(line, "<error-type>"); });
    if (lacks_type && &group == &groups_.back()) return true;
    return std::ranges::any_of(group.errors, [&](const Error& earlier) {
      if (!same_file(earlier.place, error.place)) return false;
      const bool is_other_name = !error.undefined.empty() && !earlier.undefined.empty();
      if (earlier.place.line == error.place.line && !is_explained && !is_other_name) return true;
      const Symbol* function = evidence_.function_around(earlier.place);
      const bool is_in_scope = function == nullptr || function == evidence_.function_around(error.place);
      return is_in_scope && declares(evidence_.code_at(earlier.place), error.undefined);
    });
  }

  // Whether a line that did not compile was to declare `name`.
  static bool declares(std::string_view code, std::string_view name) {
    const size_t at = find_word(code, name);
    if (at == std::string::npos) return false;
    const std::string_view before = trimmed(code.substr(0, at));
    const std::string_view type = trimmed(before.substr(0, before.find_last_not_of("*& ") + 1));
    if (type.empty() || type.ends_with("return") || type.ends_with("->") || contains(type, "=")) return false;
    return !contains(type, "(") && (is_name_character(type.back()) || type.back() == '>' || type.back() == ',');
  }

  const Evidence& evidence_;
  std::vector<Group> groups_;
};

// An unknown type at the start of its parameters makes nvcc take a function for a `void` variable, which it says first.
void put_causes_first(std::vector<Diagnostic>& errors) {
  for (size_t i = 0; i + 1 < errors.size(); ++i) {
    if (errors[i].message.starts_with("incomplete type \"void\"") && errors[i].stack == errors[i + 1].stack) {
      std::swap(errors[i], errors[i + 1]);
      ++i;
    }
  }
}

void quote(const std::vector<std::string>& lines, Finding& finding) {
  for (size_t i = 0; i < std::min(lines.size(), max_quoted_lines); ++i) {
    finding.notes.push_back("the compiler says: " + lines[i]);
  }
  if (lines.size() > max_quoted_lines) {
    finding.notes.push_back("and " + counted(lines.size() - max_quoted_lines, "more line") + " with the same cause");
  }
}

void point_at(const Frame& place, std::string message, Finding& finding) {
  const auto is_on_its_line = [&](const Stack& stack) {
    return !stack.empty() && stack.front().line == place.line && same_file(stack.front(), place);
  };
  if (place.line == 0 || is_on_its_line(finding.stack) ||
      std::ranges::any_of(finding.related, is_on_its_line, &Related::stack))
    return;
  finding.related.push_back({std::move(message), {place}});
}

Finding finding_of(const Group& group, const Evidence& evidence) {
  const Cause& cause = group.cause;
  Finding finding = {.kind = Kind::compile_error,
                     .message = cause.message,
                     .label = cause.label,
                     .stack = cause.place ? Stack{*cause.place} : group.errors.front().stack,
                     .related = cause.related,
                     .help = cause.help,
                     .edits = cause.edits};
  for (Frame& frame : finding.stack) {
    if (const Symbol* function = evidence.function_around(frame)) frame.function = function->name;
  }
  point_at(group.errors.front().place, "the compiler notices it here", finding);
  for (const Frame& repeat : group.repeats) {
    if (finding.related.size() < max_other_places) point_at(repeat, "and here", finding);
  }
  // Where we have no explanation, the compiler's details are the best there is.
  if (cause.label.empty() && cause.help.empty() && group.errors.size() == 1) {
    quote(group.errors.front().lines, finding);
    return finding;
  }
  std::vector<std::string> lines;
  lines.reserve(group.errors.size());
  for (const Error& error : group.errors) lines.push_back(error.lines[0]);
  quote(lines, finding);
  return finding;
}

// Takes out the errors that it explains.
std::vector<Finding> explain_pasting(std::vector<Diagnostic>& errors) {
  const auto place_of = [](const Diagnostic& error) { return error.stack.empty() ? Frame() : error.stack.front(); };
  std::set<std::string> paths;
  for (const Diagnostic& error : errors) paths.insert(place_of(error).file);
  std::vector<Finding> findings;
  for (const std::string& path : paths) {
    const std::string text = text_of_file(read_file(path).value_or(""));
    if (text.find('\0') != std::string::npos || path.starts_with("/usr/")) continue;
    PastingDamage damage = find_pasting_damage(path, text);
    if (damage.hides_other_errors) {
      const uint32_t first = damage.findings.front().stack.front().line;
      std::erase_if(errors, [&](const Diagnostic& error) {
        return place_of(error).file != path || place_of(error).line >= first;
      });
    }
    for (Finding& finding : damage.findings) {
      std::erase_if(errors, [&](const Diagnostic& error) {
        const Frame place = place_of(error);
        return place.file == path &&
               std::ranges::any_of(finding.edits, [&](const Edit& edit) { return place.line - edit.line <= 1; });
      });
      if (finding.count > finding.related.size() + 1)
        finding.notes.emplace_back("there are " + counted(finding.count, "such place"));
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace

std::vector<Finding> explain_compile_errors(std::string_view output, const Outline& outline) {
  std::vector<Diagnostic> diagnostics = parse_diagnostics(output);
  std::vector<Finding> findings = explain_pasting(diagnostics);
  put_causes_first(diagnostics);
  const Evidence evidence(diagnostics, outline);
  Grouper grouper(evidence);
  for (const Diagnostic& diagnostic : diagnostics) grouper.add(examine(diagnostic, evidence));

  for (const Group& group : grouper.groups()) findings.push_back(finding_of(group, evidence));
  if (findings.empty()) {
    findings.push_back({.kind = Kind::compile_error, .message = "the program does not compile"});
    if (!trimmed(output).empty()) quote({std::string(trimmed(output))}, findings.back());
  }
  return findings;
}

}  // namespace warpgrind::source
