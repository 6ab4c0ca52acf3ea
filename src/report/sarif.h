#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind {

// SARIF 2.1.0, with one rule for each kind.
std::string render_sarif(const Report& report);

}  // namespace warpgrind
