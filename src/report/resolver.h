#pragma once

#include <string>

#include "report/advice.h"
#include "report/report.h"
#include "report/source_files.h"
#include "report/symbolizer.h"

namespace warpgrind {

// Completes raw findings from the binaries and sources that they point into, while those are still there.
class Resolver {
 public:
  void add_allocating_calls(const Stack& calls) { symbolizer_.add_allocating_calls(calls); }
  Entry resolve(Finding finding, std::string command);
  Event resolve(Step step);
  // Empty where the source does not tell.
  std::string name_of(ObjectName object);
  bool source_agrees(const Entry& entry) { return warpgrind::source_agrees(entry, files_); }
  GapEntry resolve(Gap gap);
  Stack users_frames(Stack stack);
  // Whether one of the parameters that `proviso` names is declared `__restrict__`.
  bool is_restricted(const Proviso& proviso);

 private:
  void symbolize(Stack& stack);
  // `source` is the file of the program's outermost frame, if that is known.
  Spot locate(const Stack& stack, const std::string& source = {});
  void add_related(Entry& entry, Related related);
  void take_advice(Entry& entry);
  void place_edits(Entry& entry);
  // `ranks` has an element for each related place.
  void name_buffers(Entry& entry, const std::vector<Ranks>& ranks);
  Subject as_named_at(const Spot& spot, Subject subject, const Entry& entry);
  void quote(Spot& spot, Kind kind, const Subject& subject);

  Symbolizer symbolizer_;
  SourceFiles files_;
};

}  // namespace warpgrind
