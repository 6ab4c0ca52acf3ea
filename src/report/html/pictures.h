// Pictures are laid out by CSS rather than drawn in SVG, so that their words wrap on a narrow screen.
#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind::html {

// Empty where the finding has no picture.
std::string pictures_of(const Entry& entry);

}  // namespace warpgrind::html
