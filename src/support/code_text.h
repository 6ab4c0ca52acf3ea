// Just enough reading of C++ text to name a variable, underline an expression or explain an error.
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
// The name or number that starts at `offset`, or that ends just before `end`; empty where there is none.
std::string_view word_at(std::string_view text, size_t offset);
std::string_view word_before(std::string_view text, size_t end);
// Where a name stands as a whole word.
size_t find_word(std::string_view text, std::string_view word, size_t from = 0);
std::vector<size_t> occurrences(std::string_view code, std::string_view name);
// The trimmed items of the list whose bracket is at `open`.
std::vector<std::string_view> arguments_at(std::string_view code, size_t open);

// `cub::sort` for `cub::CUB_300001_SM_800::sort`, and likewise for Thrust.
std::string without_versioned_scopes(std::string name);
// `ns::Type::run` for `void ns::Type<int>::run<4>(float*) const`.
std::string plain_function_name(std::string_view signature);
// `run` for `ns::Type::run`.
std::string_view unqualified(std::string_view name);

}  // namespace warpgrind
