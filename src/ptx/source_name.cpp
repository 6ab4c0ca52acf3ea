#include "ptx/source_name.h"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>

namespace warpgrind::ptx {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t longest_readable_name = 120;
// Substitutions let a name expand enormously, and a longer one than this would be abbreviated anyway.
constexpr size_t longest_symbol_to_demangle = 1024;

// Removes a decimal length from the front; 0 where there is none or it is more than what follows.
size_t take_length(std::string_view& text) {
  size_t length = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), length).ptr - text.begin());
  return length <= text.size() ? length : 0;
}

// Under `-rdc` nvcc names a static entity `__nv_static_<length>_<unit>_<symbol>`; a clone ends in `$<number>`.
std::string_view undecorated(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (symbol.starts_with(prefix)) {
    std::string_view rest = symbol.substr(prefix.size());
    const size_t length = take_length(rest);
    if (length != 0 && length + 2 < rest.size()) symbol = rest.substr(length + 2);
  }
  return symbol.starts_with("_Z") ? symbol.substr(0, symbol.find('$')) : symbol;
}

std::optional<std::string> demangled(std::string_view symbol) {
  if (symbol.size() > longest_symbol_to_demangle) return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!text) return std::nullopt;
  return text.get();
}

// The scopes that lead up to the first template arguments, which need no substitutions to be read.
std::string outline(std::string_view symbol) {
  std::string_view rest = symbol.substr(std::min(symbol.find_first_not_of("_ZNKVL"), symbol.size()));
  std::string name;
  while (const size_t length = take_length(rest)) {
    if (!name.empty()) name += "::";
    name += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  if (name.empty()) return std::string(symbol.substr(0, longest_readable_name));
  return rest.starts_with('I') ? name + "<...>" : name;
}

void erase_compiler_scopes(std::string& name) {
  for (const std::string_view start : {"_INTERNAL_", "_GLOBAL__N_", "(anonymous namespace)"}) {
    for (size_t at = name.find(start); at != npos; at = name.find(start, at)) {
      const size_t end = name.find("::", at);
      if (end == npos) break;
      const bool whole_word = at == 0 || std::string_view(" :<(&").find(name[at - 1]) != npos;
      if (whole_word) {
        name.erase(at, end + 2 - at);
      } else {
        ++at;
      }
    }
  }
}

std::string_view without_parameters(std::string_view signature) {
  size_t open = 0;
  for (size_t at = signature.rfind(')'); at != npos; --at) {
    if (signature[at] == ')') ++open;
    if (signature[at] == '(' && --open == 0) return signature.substr(0, at);
  }
  return signature;
}

// The length of the operator's name at the front, whose marks are no brackets; 0 where there is none.
size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  const size_t end = std::min(text.find_first_not_of("<>=-*", word.size()), text.size());
  return text.substr(end).starts_with(' ') ? end + 1 : end;
}

// Drops the return type, and with `abbreviate` the contents of template argument lists.
std::string bare_name(std::string_view text, bool abbreviate) {
  std::string name;
  size_t open = 0;
  bool hidden = false;
  while (!text.empty()) {
    const char c = text[0];
    const size_t length = c == 'o' ? std::max<size_t>(operator_length(text), 1) : 1;
    if ((c == '>' || c == ')' || c == '}') && open > 0 && --open == 0) hidden = false;
    if (!hidden) name += text.substr(0, length);
    if ((c == '<' || c == '(' || c == '{') && open++ == 0 && abbreviate && c != '{' && !text.starts_with("()")) {
      hidden = true;
      name += "...";
    }
    if (c == ' ' && open == 0 && !text.starts_with(" const::")) name.clear();
    text.remove_prefix(length);
  }
  return name;
}

}  // namespace

std::string function_source_name(std::string_view symbol) {
  symbol = undecorated(symbol);
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  const std::optional<std::string> signature = demangled(symbol);
  std::string name = signature ? std::string(without_parameters(*signature)) : outline(symbol);
  erase_compiler_scopes(name);
  // Numba spells a kernel's module as a scope, and its options as tags.
  if (const size_t tags = name.find("[abi:v"); tags != npos) {
    name.resize(tags);
    return name.substr(name.rfind(':') + 1);
  }
  std::string full = bare_name(name, false);
  return full.size() <= longest_readable_name ? full : bare_name(name, true);
}

std::string variable_source_name(std::string_view symbol) {
  symbol = undecorated(symbol);
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  std::string name = demangled(symbol).value_or(outline(symbol));
  erase_compiler_scopes(name);
  const size_t last_scope = name.rfind("::");
  if (symbol.starts_with("_ZZ") && last_scope != npos) return name.substr(last_scope + 2);
  return bare_name(name, name.size() > longest_readable_name);
}

}  // namespace warpgrind::ptx
