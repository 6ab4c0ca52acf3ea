// The options of compute-sanitizer that choose nothing in warpgrind. Each is either accepted, because warpgrind behaves
// as it asks anyway, or refused with the reason. Those that do choose something are in options.cpp.
#pragma once

#include <string>
#include <string_view>

namespace warpgrind {

struct SanitizerOption {
  std::string_view names;  // Without dashes, separated by blanks.
  bool takes_value = false;
  std::string_view accepted;  // Values, separated by blanks; `*` for any, or for a flag that is accepted.
  std::string_view refusal;   // For the other values.
};

// Takes the name with its dashes. Null where it is none of these.
const SanitizerOption* sanitizer_option(std::string_view name);
// Empty where the option is accepted with this value.
std::string refusal_of(std::string_view name, std::string_view value);

}  // namespace warpgrind
