#include "report/buffer_name.h"

#include <algorithm>
#include <optional>

#include "report/symbolizer.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t context_lines = 60;
constexpr size_t max_name_length = 48;

// The code around a frame's line.
struct Context {
  std::string code;
  size_t line_start = 0;
  size_t line_end = 0;

  // Widens the line to whole statements, since a call may be spread over several lines.
  std::string_view statements() const {
    const size_t before = line_start == 0 ? npos : code.find_last_of(";{}", line_start - 1);
    const size_t last = code.find_last_not_of(" \t\n", line_end);
    const size_t after = last == npos ? npos : code.find_first_of(";{}", std::max(last, line_start));
    return std::string_view(code).substr(before + 1, after == npos ? npos : after - before);
  }
};

Context context_of(const Frame& frame, SourceFiles& files) {
  const std::vector<std::string>& lines = files.lines(frame.file);
  Context context;
  if (frame.line == 0 || frame.line > lines.size()) return context;
  const size_t own = frame.line - 1;
  for (size_t i = own - std::min(own, context_lines); i < std::min(lines.size(), own + context_lines); ++i) {
    if (i == own) context.line_start = context.code.size();
    if (!trimmed(lines[i]).starts_with('#')) context.code += lines[i];
    if (i == own) context.line_end = context.code.size();
    context.code += '\n';
  }
  context.code = code_only(context.code);
  return context;
}

// `d[i]` for `(void **)&d[i]` and for `reinterpret_cast<void **>(&(d[i]))`. Empty unless a variable is left.
std::string variable_in(std::string_view text) {
  while (true) {
    text = trimmed(text);
    if (text.starts_with('&') || text.starts_with('*')) {
      text.remove_prefix(1);
    } else if (text.starts_with("this->")) {
      text.remove_prefix(6);
    } else if (text.starts_with('(')) {
      const size_t end = after_brackets(text, 0);
      text = end < text.size() ? text.substr(end) : text.substr(1, text.size() - 2);
    } else if (text.substr(0, after_name(text, 0)).ends_with("_cast") && contains(text, "(")) {
      text.remove_prefix(text.find('('));
    } else {
      break;
    }
  }
  if (after_name(text, 0) == 0 || (text[0] >= '0' && text[0] <= '9') || text.size() > max_name_length) return {};
  for (size_t i = 0; i < text.size(); i = text[i] == '[' ? after_brackets(text, i) : i + 1) {
    if (!is_name_character(text[i]) && !contains("[.->:", text.substr(i, 1))) return {};
  }
  return std::string(text);
}

// The variable that `text` ends with: `s.p[i]` for `float *s.p[i]`.
std::string last_variable(std::string_view text) {
  text = trimmed(text);
  size_t start = text.size();
  for (int depth = 0; start > 0; --start) {
    const char c = text[start - 1];
    depth += (c == ']') - (c == '[');
    const bool is_arrow = text.substr(start - 1, 2) == "->" || text.substr(0, start).ends_with("->");
    if (depth == 0 && !is_name_character(c) && c != '[' && c != '.' && !is_arrow) break;
  }
  return variable_in(text.substr(start));
}

// The bracket that opens the arguments after a function's name, or `npos`.
size_t call_bracket(std::string_view code, size_t name_end) {
  size_t next = code.find_first_not_of(" \t\n", name_end);
  if (next != npos && code[next] == '<') next = code.find_first_of("(;", next);
  return next != npos && code[next] == '(' ? next : npos;
}

// The variable that the statement holding `position` assigns or declares.
std::string receiver(std::string_view code, size_t position) {
  const size_t start = code.find_last_of(";{}", position) + 1;
  const std::string_view head = code.substr(std::min(start, position), position - std::min(start, position));
  if (const size_t equals = head.rfind('='); equals != npos) return last_variable(head.substr(0, equals));
  // `Type name(`, `name(` among a constructor's initialisers, and `name.resize(`.
  const size_t open = head.find('(');
  std::string name = open == npos ? "" : last_variable(head.substr(0, open));
  if (const size_t dot = name.rfind('.'); dot != npos) return name.substr(0, dot);
  const std::string_view type = trimmed(head.substr(0, head.rfind(name, open)));
  return !type.empty() && !type.ends_with("::") && type != "return" && type != "else" ? name : "";
}

std::string argument(std::string_view code, size_t open, size_t index) {
  const std::vector<std::string_view> arguments = arguments_at(code, open);
  return index < arguments.size() ? variable_in(arguments[index]) : "";
}

// The variables that the calls of a line may be allocating for, from the left. One that is not known is empty.
using Targets = std::vector<std::string>;

// A rank is believed only if the run has seen as many calls as the source shows.
std::string choose(const Targets& targets, Rank rank) {
  if (targets.size() == 1) return targets[0];
  return !targets.empty() && targets.size() == rank.count ? targets[rank.index] : "";
}

// For `Type first(n), second(n);`, where `open` is the first bracket: all but `first`.
void add_further_declared(std::string_view code, size_t open, Targets& targets) {
  for (size_t at = after_brackets(code, open); at < code.size() && code[at] != ';';) {
    if (code[at] == ',') targets.emplace_back(word_at(trimmed(code.substr(at + 1)), 0));
    at = contains("({[", code.substr(at, 1)) ? after_brackets(code, at) : at + 1;
  }
}

// For a statement that allocates in a way we do not know: a container, a macro, a library's helper.
void add_guessed_targets(std::string_view statement, Targets& targets) {
  const size_t open = statement.find('(');
  if (open == npos) return;
  // A library function that gives a value, as `thrust::reduce` does, allocates for its own needs.
  const std::string_view head = statement.substr(0, open);
  const bool gives_value = contains(head, "=") && !contains(head, "*") && !contains(head, "alloc");
  std::string name = gives_value ? "" : receiver(statement, open + 1);
  const bool is_declaration = !name.empty() && !contains(head, ".");
  for (const std::string_view item : arguments_at(statement, open)) {
    if (!gives_value && name.empty() && contains(item, "&")) name = variable_in(item);
  }
  const bool has_more = trimmed(statement.substr(after_brackets(statement, open))).starts_with(',');
  targets.push_back(has_more && !is_declaration ? "" : name);
  if (is_declaration && has_more) add_further_declared(statement, open, targets);
}

std::string guessed_target(std::string_view code, Rank rank) {
  Targets targets;
  for (size_t start = 0, end = 0; start < code.size(); start = end + 1) {
    end = std::min(code.find(';', start), code.size());
    add_guessed_targets(code.substr(start, end - start), targets);
  }
  // Calls that give nothing away mostly allocate nothing.
  if (targets.size() != rank.count) std::erase(targets, "");
  return choose(targets, rank);
}

std::string allocated_variable(std::string_view code, Rank rank) {
  Targets of_cuda;
  Targets all;
  for (size_t at = 0; at < code.size(); at = std::max(after_name(code, at), at + 1)) {
    const std::string_view word = code.substr(at, after_name(code, at) - at);
    const size_t open = call_bracket(code, at + word.size());
    if (word == "malloc" || word == "calloc" || word == "new") {
      all.push_back(receiver(code, at));
    } else if (open != npos &&
               (word.starts_with("cudaMalloc") || word == "cudaHostAlloc" || word == "cudaHostRegister" ||
                word == "cudaCreateTextureObject" || word == "cudaCreateSurfaceObject")) {
      of_cuda.push_back(all.emplace_back(argument(code, open, 0)));
    }
  }
  if (all.empty()) return guessed_target(code, rank);
  return choose(rank.count != 0 && rank.count == of_cuda.size() ? of_cuda : all, rank);
}

struct Definition {
  std::vector<std::string_view> parameters;
  std::string_view body;
};

// Empty where it starts too far above the line.
Definition definition_around(const Context& context, std::string_view function) {
  const std::string_view code = context.code;
  std::vector<size_t> mentions = occurrences(code.substr(0, context.line_end), function);
  std::ranges::reverse(mentions);
  for (const size_t at : mentions) {
    const size_t open = call_bracket(code, at + function.size());
    const size_t body = open == npos ? npos : code.find_first_of(";{", open);
    if (body == npos || code[body] != '{') continue;
    return {arguments_at(code, open), code.substr(body, after_brackets(code, body) - body)};
  }
  return {};
}

// How a pointer leaves the function that allocated it.
struct Exit {
  std::optional<size_t> parameter;
  bool is_result = false;  // It is returned, or kept by the object under construction.
  bool is_member = false;  // Of the object that a method was called on.
};

Exit exit_of(const std::string& variable, const Frame& frame, const Context& context) {
  const std::string function(unqualified(frame.function));
  const Definition definition = definition_around(context, function);
  Exit exit{.is_result = frame.function.ends_with(function + "::" + function)};
  for (size_t i = 0; i < definition.parameters.size(); ++i) {
    if (last_variable(definition.parameters[i]) == variable && !variable.empty()) exit.parameter = i;
  }
  for (const size_t keyword : occurrences(definition.body, "return")) {
    const std::string_view rest = definition.body.substr(after_name(definition.body, keyword));
    exit.is_result |= variable_in(rest.substr(0, rest.find(';'))) == variable;
  }
  const std::vector<size_t> mentions = occurrences(definition.body, variable);
  const std::string_view before = mentions.empty() ? "" : trimmed(definition.body.substr(0, mentions[0]));
  const bool is_declared = before.ends_with('*') || !word_before(before, before.size()).empty();
  exit.is_member =
      !exit.parameter && !exit.is_result && !mentions.empty() && !is_declared && contains(frame.function, "::");
  return exit;
}

// `call` is where the function's name stands.
void add_targets_of_call(const Exit& exit, std::string_view function, std::string_view code, size_t call,
                         Targets& targets) {
  if (exit.is_member) {
    const std::string_view head = code.substr(0, call);
    const size_t dot = head.ends_with('.') ? 1 : head.ends_with("->") ? 2 : 0;
    targets.push_back(dot != 0 ? last_variable(head.substr(0, head.size() - dot)) : "");
  } else if (exit.parameter) {
    const size_t open = call_bracket(code, call + function.size());
    targets.push_back(open == npos ? "" : argument(code, open, *exit.parameter));
  } else if (std::string assigned = receiver(code, call); !assigned.empty()) {
    targets.push_back(std::move(assigned));
  } else {
    // `Buffer<float> name(n);`
    const size_t open = code.find('(', call);
    const std::string name = last_variable(code.substr(0, open));
    const bool is_declaration = open != npos && name != function;
    targets.push_back(is_declaration ? name : "");
    if (is_declaration) add_further_declared(code, open, targets);
  }
}

std::string variable_in_caller(const Exit& exit, std::string_view function, std::string_view code, Rank rank) {
  Targets targets;
  for (const size_t call : occurrences(code, function)) add_targets_of_call(exit, function, code, call, targets);
  return choose(targets, rank);
}

}  // namespace

std::string buffer_name(const Stack& allocating_frames, SourceFiles& files, const Ranks& ranks) {
  if (allocating_frames.empty()) return {};
  const auto rank_of = [&](const Frame& frame) {
    const auto found = ranks.find({frame.file, frame.line});
    return found != ranks.end() ? found->second : Rank();
  };
  Context context = context_of(allocating_frames[0], files);
  std::string name = allocated_variable(context.statements(), rank_of(allocating_frames[0]));
  for (size_t i = 0; i + 1 < allocating_frames.size(); ++i) {
    const Exit exit = exit_of(name, allocating_frames[i], context);
    if (!exit.parameter && !exit.is_result && !exit.is_member) break;
    context = context_of(allocating_frames[i + 1], files);
    std::string outer = variable_in_caller(exit, unqualified(plain_function_name(allocating_frames[i].function)),
                                           context.statements(), rank_of(allocating_frames[i + 1]));
    // An object may hold several buffers, so the member's name stays.
    if (exit.is_member && !outer.empty()) outer += '.' + name;
    if (!exit.is_member || !outer.empty()) name = std::move(outer);
  }
  return name;
}

std::string parameter_for(std::string_view buffer, const Frame& launch, const Frame& in_kernel, SourceFiles& files) {
  const Context launching = context_of(launch, files);
  const std::string_view code = launching.statements();
  const size_t configured = code.find(">>>");
  const size_t open = configured == npos ? npos : code.find('(', configured);
  if (open == npos) return {};
  const std::vector<std::string_view> arguments = arguments_at(code, open);
  const auto is_buffer = [&](std::string_view text) { return variable_in(text) == buffer; };
  if (std::ranges::count_if(arguments, is_buffer) != 1) return {};
  const size_t index = std::ranges::find_if(arguments, is_buffer) - arguments.begin();
  const Context kernel = context_of(in_kernel, files);
  const Definition definition = definition_around(kernel, unqualified(plain_function_name(in_kernel.function)));
  return index < definition.parameters.size() ? last_variable(definition.parameters[index]) : "";
}

}  // namespace warpgrind
