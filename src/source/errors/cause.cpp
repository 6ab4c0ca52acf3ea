#include "source/errors/cause.h"

#include <algorithm>

#include "source/scan.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind::source {

bool same_file(const Frame& a, const Frame& b) {
  return a.file == b.file || (file_name_of(a.file) == file_name_of(b.file) && real_path(a.file) == real_path(b.file));
}

const Evidence::File& Evidence::file_of(const Frame& place) const {
  const auto [entry, is_new] = files_.try_emplace(place.file);
  File& file = entry->second;
  if (is_new) {
    const std::string text = text_of_file(read_file(place.file).value_or(""));
    const std::string code = code_only(text);
    for (const std::string_view line : split(text, '\n')) file.text.emplace_back(line);
    for (const std::string_view line : split(code, '\n')) file.code.emplace_back(line);
  }
  return file;
}

std::string_view Evidence::line_of(const Frame& place, std::vector<std::string> File::* lines) const {
  const File& file = file_of(place);
  if (place.line == 0 || place.line > file.text.size()) return {};
  return (file.*lines)[place.line - 1];
}

std::vector<Edit> Evidence::renaming(const Frame& place, std::string_view from, std::string_view to) const {
  std::vector<Edit> edits;
  const std::vector<std::string>& lines = code_of_file(place);
  for (uint32_t line = 1; line <= lines.size(); ++line) {
    for (const size_t at : occurrences(lines[line - 1], from))
      edits.push_back({std::string(from), std::string(to), place.file, line, static_cast<uint32_t>(at + 1)});
  }
  return edits;
}

Frame Evidence::end_of_code_above(Frame place) const {
  while (place.line > 0) {
    --place.line;
    place.column = code_at(place).find_last_not_of(" \t") + 1;
    if (place.column > 0) break;
  }
  return place;
}

Frame Evidence::code_below(Frame place) const {
  while (++place.line <= code_of_file(place).size()) {
    if (!trimmed(code_at(place)).empty()) return place;
  }
  return {};
}

Frame Evidence::at_word(Frame place, std::string_view word) const {
  if (const size_t at = find_word(code_at(place), word); at != std::string::npos) place.column = at + 1;
  return place;
}

const Symbol* Evidence::function_named(std::string_view name) const {
  const Symbol* found = nullptr;
  for (const Symbol& symbol : outline) {
    if (symbol.is_function() && symbol.name == name && (found == nullptr || found->end_line == 0)) found = &symbol;
  }
  return found;
}

const Symbol* Evidence::function_around(const Frame& place) const {
  const auto found = std::ranges::find_if(outline, [&](const Symbol& s) {
    return s.is_function() && s.place.line <= place.line && place.line <= s.end_line && same_file(s.place, place);
  });
  return found == outline.end() ? nullptr : &*found;
}

const Symbol* Evidence::variable_visible_at(const Frame& place, std::string_view name) const {
  const auto found = std::ranges::find_if(outline, [&](const Symbol& s) {
    return s.role == Symbol::Role::local_variable && s.name == name && !name.empty() && same_file(s.place, place) &&
           s.place.line <= place.line && std::pair(place.line, place.column) < std::pair(s.end_line, s.end_column);
  });
  return found == outline.end() ? nullptr : &*found;
}

const Symbol* Evidence::first_symbol(Symbol::Role role, std::string_view name) const {
  const auto found = std::ranges::find_if(
      outline, [&](const Symbol& s) { return s.role == role && (name.empty() || s.name == name); });
  return found == outline.end() ? nullptr : &*found;
}

}  // namespace warpgrind::source
