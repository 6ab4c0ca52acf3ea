// What `warpgrind explain` teaches. The text is the page docs/kinds.md, built into the program.
#pragma once

#include <string>

#include "finding/kind.h"

namespace warpgrind {

struct Lesson {
  std::string gist;  // The first sentence.
  std::string text;  // With the examples indented.
};

Lesson lesson_on(Kind kind);

}  // namespace warpgrind
