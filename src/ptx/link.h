#pragma once

#include <stdexcept>
#include <vector>

#include "ptx/module.h"

namespace warpgrind::ptx {

class LinkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Joins the units of a program compiled with `-rdc=true`. A definition replaces declarations, and a visible one
// replaces weak ones; what no unit defines stays external. An internal name is kept unless it is taken, in which case
// it gains a suffix. Throws LinkError where two units hold a visible definition of one name.
Module link(std::vector<Module> units);

}  // namespace warpgrind::ptx
