#pragma once

#include <string>

#include "finding/profile.h"
#include "report/source_files.h"

namespace warpgrind::html {

// Each kernel's source, shaded by cost. A line opens to show where one warp's lanes went.
std::string section_of(const Profile& profile, SourceFiles& files);

}  // namespace warpgrind::html
