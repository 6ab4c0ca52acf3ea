// What to change, judged from the counts. Advice is given only for a waste that is a large share of its kernel's
// traffic and has a known cure, so a tuned kernel gets none.
#pragma once

#include <vector>

#include "finding/profile.h"
#include "report/source_files.h"

namespace warpgrind {

// With the largest saving first.
std::vector<SpeedAdvice> advise_on_speed(const Profile& profile, SourceFiles& files);

}  // namespace warpgrind
