// A finding is a plain value. Checks word it, the wire carries it, and every report format renders the same one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "finding/kind.h"
#include "finding/picture.h"

namespace warpgrind {

// Device frames arrive with a file and line. Host frames arrive as an address, which the report resolves.
struct Frame {
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  // An address inside the instruction: absolute while `module` is empty, else relative to that file's load bias.
  uint64_t host_address = 0;
  std::string module;

  bool operator==(const Frame&) const = default;
};

// Innermost frame first. A report points at the innermost frame that lies in the user's own files.
using Stack = std::vector<Frame>;

struct Related {
  std::string message;
  Stack stack;

  bool operator==(const Related&) const = default;
};

struct Finding {
  Kind kind = Kind::unsupported;
  Severity severity = usual_severity(kind);
  std::string message;  // The headline; makes sense alone in a log.
  std::string label;    // Who did what at `stack`.
  Stack stack;
  std::vector<Related> related;
  std::vector<std::string> notes;
  std::string help;
  uint64_t count = 1;
  Picture picture;

  bool operator==(const Finding&) const = default;
};

// Only the host's source knows what a buffer is called, and only the report reads that source. This gives a marker
// for use in any text of a finding; the report replaces it with the variable that the allocating call at
// `related[index]` assigns (`d_cost`), or with `buffer` where the source does not tell.
std::string buffer_name_marker(size_t related_index);

// Every text of a finding that may hold such a marker.
std::vector<std::string*> texts_of(Finding& finding);

// Takes findings from any thread.
class FindingSink {
 public:
  virtual ~FindingSink() = default;
  virtual void report(Finding finding) = 0;
  // False where the user left this kind out, so that a costly check need not run.
  virtual bool wants(Kind /*kind*/) const { return true; }
};

}  // namespace warpgrind
