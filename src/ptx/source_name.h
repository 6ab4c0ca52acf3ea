// From the names in PTX to the ones that the user wrote.
#pragma once

#include <string>
#include <string_view>

namespace warpgrind::ptx {

// `_ZN2ns6reduceIfEEvPT_` gives `ns::reduce<float>`. Template arguments too long to read become `<...>`.
std::string function_source_name(std::string_view symbol);

// `_ZN2ns5tableE` gives `ns::table`; a variable declared in a function has its bare name.
std::string variable_source_name(std::string_view symbol);

}  // namespace warpgrind::ptx
