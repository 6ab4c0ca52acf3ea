#pragma once

#include <string>

#include "finding/profile.h"
#include "report/palette.h"

namespace warpgrind {

// The costliest lines of the costliest kernels, the copies, what has changed, and the advice.
std::string render_profile(const Profile& profile, Palette paint, bool only_advice);
std::string render_advice_like_gcc(const Profile& profile);

}  // namespace warpgrind
