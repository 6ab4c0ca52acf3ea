#pragma once

#include <string>

#include "report/report.h"
#include "report/source_files.h"
#include "report/symbolizer.h"

namespace warpgrind {

// Completes raw findings from the binaries and sources that they point into, while those are still there.
class Resolver {
 public:
  Entry resolve(Finding finding, std::string command);
  GapEntry resolve(Gap gap);
  // Whether one of the parameters that `proviso` names is declared `__restrict__`.
  bool is_restricted(const Proviso& proviso);

 private:
  Spot locate(Stack& stack);
  void name_buffers(Entry& entry);
  Subject as_named_at(const Spot& spot, Subject subject, const Entry& entry);
  void quote(Spot& spot, Kind kind, const Subject& subject);

  Symbolizer symbolizer_;
  SourceFiles files_;
};

}  // namespace warpgrind
