// Small helpers for wording findings and taking text apart.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpgrind {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
// Keeps empty pieces, so there is always one more than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string replaced(std::string text, std::string_view from, std::string_view to);
// "1 byte", "2 bytes". Give `plural` where adding an s would be wrong.
std::string counted(uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace warpgrind
