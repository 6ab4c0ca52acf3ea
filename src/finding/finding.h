// A finding is a plain value. A check makes it, the wire carries it, and every report format renders the same one.
// What other code needs to know of it is in its typed fields. Its words are only for people.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "finding/gap.h"
#include "finding/kind.h"
#include "finding/picture.h"
#include "finding/text.h"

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

  // The address of a line of Python, which arrives with its file and line.
  static constexpr uint64_t in_script = 1;

  auto operator<=>(const Frame&) const = default;
};

// Innermost frame first. A report points at the innermost frame that lies in the user's own files.
using Stack = std::vector<Frame>;

// The memory that a place in a finding is about.
struct Subject {
  enum class Space : uint8_t { none, global, shared, local, host };
  // What the line does with it, where the report should underline just that.
  enum class Action : uint8_t { none, reads, writes, updates, declares, allocates };

  Space space = Space::none;
  Text name;
  Action action = Action::none;

  bool operator==(const Subject&) const = default;
};

// What a related place has to do with its finding.
enum class Role : uint8_t {
  context,
  launch,
  allocation,
  declaration,
  free,
  other_access,  // The other side of a race.
  same_mistake,  // It makes the finding's mistake too.
  unset_read,    // It loads the bytes that nothing wrote.
};

struct Related {
  Text message;
  Stack stack;
  Role role = Role::context;
  Subject subject;

  bool operator==(const Related&) const = default;
};

// What must be true of a kernel for a finding to stand, where PTX does not tell. The command line looks it up.
struct Proviso {
  // One of these parameters is declared `__restrict__` in the host function at `declaration`.
  std::vector<uint32_t> restricted_parameters;
  Stack declaration;
  // The kernel with this mangled name needs more registers than this.
  std::string kernel;
  uint32_t register_limit = 0;
  // What the source must show of the finding's subject.
  enum class Source : uint8_t {
    anything,
    nested_subscripts,  // Its statement has `a[i][j]`, and does not index through a cast or an address.
    no_flattening,      // Only the latter, since a macro may hide the subscripts.
    empty_array,        // It is declared with `[0]`.
    no_empty_array,
  };
  Source source = Source::anything;

  bool operator==(const Proviso&) const = default;
};

// What the run knows that, together with the source, may give better advice. `report/advice.cpp` reads it.
struct Clue {
  enum class Sort : uint8_t { none, overrun, inner_index, missing_barrier, missing_fence };

  Sort sort = Sort::none;
  // Of an overrun:
  uint64_t index = 0;
  uint64_t elements = 0;
  bool is_thread_index = false;    // The index is the thread's number in the grid, and too many were launched.
  bool size_may_be_count = false;  // About as many threads were launched as the buffer has bytes.
  bool has_pitch = false;
  // Of any finding in a kernel:
  uint64_t block_threads = 0;
  bool is_passed_twice = false;  // Two of the kernel's arguments point into the subject.

  bool operator==(const Clue&) const = default;
};

// A change to one line that is certain to be right. The column counts from 1: in bytes, until the report has made it
// characters. A check that knows no source leaves the place empty, which stands for the finding's own statement.
struct Edit {
  std::string from;
  std::string to;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;

  bool operator==(const Edit&) const = default;
};

struct Finding {
  Kind kind = Kind::unsupported;
  Severity severity = usual_severity(kind);
  Text message;  // The headline; makes sense alone in a log.
  Text label;    // Who did what at `stack`.
  Stack stack;
  Subject subject;
  std::vector<Related> related;
  std::vector<Text> notes;
  Text help;
  uint64_t count = 1;
  Picture picture;
  Proviso proviso;
  Clue clue;
  std::vector<Edit> edits;

  // Findings with the same identity at the same places are one mistake, and fold into one with a count.
  uint64_t identity() const;
  // Settles what all its texts say of buffers; see `Text::name_buffers`.
  void name_buffers(const std::function<std::string(uint32_t related)>& name_at);

  bool operator==(const Finding&) const = default;
};

struct Gap {
  GapReason reason = GapReason::interrupted;
  Stack stack;
  uint64_t count = 1;
};

// Takes findings from any thread.
class FindingSink {
 public:
  virtual ~FindingSink() = default;
  virtual void report(Finding finding) = 0;
  virtual void note(Gap gap) = 0;

  // For a finding that a better one may yet replace. It stands unless it is withdrawn, also if the process is killed.
  using Ticket = size_t;
  static constexpr Ticket no_ticket = SIZE_MAX;
  virtual Ticket hold(Finding finding) = 0;
  virtual void withdraw(Ticket ticket) = 0;

  // False where the user left this kind out, so that a costly check need not run.
  virtual bool wants(Kind /*kind*/) const { return true; }
  // Also true where a suppression may match.
  virtual bool may_hide(Kind kind) const { return !wants(kind); }
  virtual bool allows_exemptions() const { return true; }

  // Counts an exemption and gives true, unless the user has turned them off.
  bool exempts(Gap gap) {
    if (allows_exemptions()) note(std::move(gap));
    return allows_exemptions();
  }
};

}  // namespace warpgrind
