#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "finding/code_text.h"
#include "finding/finding.h"

namespace warpgrind {

// Finds the lines of host addresses in the DWARF of the files that they lie in.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  // An address becomes one frame for each inlined call. Frames of warpgrind itself, of the C and C++ run-time
  // libraries and of the compiler's launch stubs are left out. Frames that have no address stay as they are.
  Stack resolve(const Stack& stack);

 private:
  class Module;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

}  // namespace warpgrind
