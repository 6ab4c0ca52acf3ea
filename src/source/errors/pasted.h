// What a web page, a forum's formatting or a word processor has done to a source. The compiler's errors tell little of
// that, and stop at the first few, so the text itself is searched. Only for a source that does not compile.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

struct PastingDamage {
  std::vector<Finding> findings;  // One for each cause, with the edits that are certain.
  // More than single characters are wrong, so the compiler cannot have understood what follows.
  bool hides_other_errors = false;
};

PastingDamage find_pasting_damage(const std::string& path, std::string text);

}  // namespace warpgrind::source
