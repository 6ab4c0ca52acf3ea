#pragma once

#include <string>
#include <string_view>

namespace warpgrind {

// 32 hexadecimal digits, the same on every machine and in every release.
std::string digest(std::string_view bytes);

}  // namespace warpgrind
