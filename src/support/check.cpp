#include "support/check.h"

#include <fmt/core.h>

#include <stdexcept>

#include "support/files.h"

namespace warpgrind {

void fail_check(std::string_view claim, const char* file, int line) {
  throw std::logic_error(fmt::format("a check inside warpgrind failed at {}:{}: {}; this is no fault of the program",
                                     file_name_of(file), line, claim));
}

}  // namespace warpgrind
