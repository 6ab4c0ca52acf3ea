#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "finding/finding.h"
#include "report/rank.h"
#include "support/code_text.h"

namespace warpgrind {

// Finds the lines of host addresses in the DWARF of the files that they lie in.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  // An address becomes one frame for each inlined call. Frames of warpgrind itself, of the C and C++ run-time
  // libraries and of the compiler's launch stubs are left out. Frames that have no address stay as they are.
  Stack resolve(const Stack& stack);

  void add_allocating_calls(const Stack& calls);
  // For each line of `stack`, which has not been resolved: which of that line's allocating calls it makes.
  Ranks ranks_of(const Stack& stack);

  // Of the function that `frame` lies in: the positions of the parameters that are declared `__restrict__`.
  std::vector<uint32_t> restricted_parameters(const Frame& frame);

 private:
  class Module;

  Module& module_at(const std::string& path);
  // Their columns refer to the text that nvcc generated for the host compiler, so only their order tells anything.
  const Stack& frames_at(const Frame& address);
  Stack allocating_calls_near(const Stack& stack);

  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::string, std::set<uint64_t>> allocating_calls_;  // By module.
};

}  // namespace warpgrind
