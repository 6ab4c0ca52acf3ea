// A known cause of compile errors is one function that recognises and words it, and one line in `explain.cpp`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "source/errors/diagnostic.h"
#include "source/outline.h"

namespace warpgrind::source {

// What a cause may consult.
class Evidence {
 public:
  Evidence(const std::vector<Diagnostic>& errors, const Outline& outline) : errors(errors), outline(outline) {}

  // A line as it is written, and without its comments and the contents of its literals. Empty where there is none.
  std::string_view text_at(const Frame& place) const { return line_of(place, &File::text); }
  std::string_view code_at(const Frame& place) const { return line_of(place, &File::code); }
  const std::vector<std::string>& code_of_file(const Frame& place) const { return file_of(place).code; }
  // The last character of code above `place`; line 0 where there is none.
  Frame end_of_code_above(Frame place) const;
  // The next line of code; line 0 where there is none.
  Frame code_below(Frame place) const;
  // `place`, moved to where `word` first stands on its line.
  Frame at_word(Frame place, std::string_view word) const;

  // For every place in that file where the name stands in code.
  std::vector<Edit> renaming(const Frame& place, std::string_view from, std::string_view to) const;

  const Symbol* function_named(std::string_view name) const;  // Its definition if there is one.
  const Symbol* function_around(const Frame& place) const;
  const Symbol* variable_visible_at(const Frame& place, std::string_view name) const;
  const Symbol* first_symbol(Symbol::Role role, std::string_view name = {}) const;

  const std::vector<Diagnostic>& errors;
  const Outline& outline;  // Empty where Clang is missing.

 private:
  struct File {
    std::vector<std::string> text;
    std::vector<std::string> code;
  };
  const File& file_of(const Frame& place) const;
  std::string_view line_of(const Frame& place, std::vector<std::string> File::* lines) const;

  mutable std::map<std::string, File> files_;
};

struct Cause {
  std::string key;  // Errors with the same key make one finding.
  std::string message;
  std::string label;
  std::string help;
  std::vector<Related> related;
  std::optional<Frame> place;  // Where it differs from the error's.
  // The parser lost its footing, so that its complaints about the next line of code mean nothing.
  bool derails = false;
  // It came before the headers, so that none of the later errors means anything.
  bool hides_the_rest = false;
  std::vector<Edit> edits;
};

struct Error : Diagnostic {
  Frame place;            // With a column, where it can be recovered.
  std::string undefined;  // The name that the error calls undefined or no member, if it does.

  bool says(std::string_view words) const { return message.find(words) != std::string::npos; }
};

using Recogniser = std::optional<Cause>(const Error& error, const Evidence& evidence);

// typing.cpp
Recogniser unmarked_wide_text, unpaired_brace, stray_word, missing_semicolon, notebook_command, macro_with_semicolon;
// names.cpp
Recogniser variable_out_of_scope, unknown_kernel, missing_header, checking_macro, misspelt_name;
// spaces.cpp
Recogniser launch_of_non_kernel, kernel_called_plainly, launch_with_two_brackets, kernel_with_result,
    host_code_on_device, device_code_on_host, shared_array_of_runtime_size, shared_array_too_large,
    constant_array_too_large;
// rules.cpp
Recogniser broken_rule, array_of_runtime_size, arithmetic_on_vectors, write_to_constant, wrong_atomic_argument;
// flags.cpp
Recogniser missing_flag, missing_library, missing_definition, missing_file;
// removed.cpp
Recogniser removed_name, texture_reference, maskless_warp_function, device_number_as_location, changed_signature;

bool same_file(const Frame& a, const Frame& b);

}  // namespace warpgrind::source
