#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind {

// One page that loads nothing. All of it reads without scripts; they only filter.
std::string render_html(const Report& report);

}  // namespace warpgrind
