// The user's part of a parsed source.
#pragma once

#include <vector>

#include "source/clang/node.h"

namespace warpgrind::source {

struct Program {
  explicit Program(CXTranslationUnit unit);

  // Functions and variables outside any function, templates as they are written.
  std::vector<Node> declarations;
  // Functions with a body, templates as they are instantiated.
  std::vector<Node> functions;
};

// `roots` and the functions of the user's that they name, directly or not.
std::vector<Node> functions_reached_from(std::vector<Node> roots);

bool runs_on_device(Node function);

}  // namespace warpgrind::source
