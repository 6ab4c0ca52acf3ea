// Small helpers for wording findings and taking text apart.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpgrind {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool is_name_character(char c);
// Keeps empty pieces, so there is always one more than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string replaced(std::string text, std::string_view from, std::string_view to);
void add_once(std::vector<std::string>& list, std::string text);
// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items);

// Splits at blanks, honouring quotes and backslashes as a shell does, and undoes that. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);
std::string join_words(const std::vector<std::string>& words);
// "1 byte", "2 bytes". Give `plural` where adding an s would be wrong.
std::string counted(uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace warpgrind
