// The stored form of a report; docs/reference.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "report/report.h"

namespace warpgrind {

std::string render_json(const Report& report);
// Throws `std::runtime_error` for anything but a report of a version that we know.
Report parse_json(std::string_view text);

}  // namespace warpgrind
