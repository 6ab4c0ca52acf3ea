// Just enough reading of C++ text to name a variable or underline an expression. A wrong guess costs only polish.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpgrind {

// The same length as `text`, with comments and the insides of literals blanked.
std::string code_only(std::string_view text);
// The position after the bracket that closes the one at `open`; the end of the text where none does.
size_t after_brackets(std::string_view code, size_t open);
// The position after the name that starts at `start`.
size_t after_name(std::string_view code, size_t start);
// Where `name` stands as a whole word.
std::vector<size_t> occurrences(std::string_view code, std::string_view name);
// The trimmed items of the list whose bracket is at `open`.
std::vector<std::string_view> arguments_at(std::string_view code, size_t open);

}  // namespace warpgrind
