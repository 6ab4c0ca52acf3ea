// What `--watch`, `--why`, `--trace` and `--nans` ask of a run, and what a process answers.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "finding/finding.h"

namespace warpgrind {

using Coordinates = std::array<uint32_t, 3>;

struct WatchedElement {
  std::string text;  // As the user typed it.
  std::string name;
  std::vector<uint64_t> indices;

  bool operator==(const WatchedElement&) const = default;
};

struct TracedThread {
  std::string text;
  std::string kernel;
  Coordinates block{};
  Coordinates thread{};

  bool operator==(const TracedThread&) const = default;
};

struct Questions {
  std::vector<WatchedElement> watches;
  bool why = false;
  std::vector<TracedThread> traces;
  bool nans = false;

  bool any() const { return !watches.empty() || !traces.empty() || nans; }
  bool operator==(const Questions&) const = default;
};

// Their names are in the JSON; see `name_of`.
enum class Action : uint8_t { write, update, copy, read, shuffle, launch, line, test, set };

// Only the report can name a buffer, from the source of the line that allocates it.
struct ObjectName {
  std::string declared;
  Stack allocated_at;
};

// One thing that a thread or a call did.
struct Step {
  Action action = Action::write;
  Stack stack;
  ObjectName object;
  std::string element;  // What follows the object's name: `[3][5]`.
  std::string value;
  std::string actor;    // The kernel, or else the call.
  uint64_t launch = 0;  // 0 for a call.
  Stack launched_at;
  Coordinates block{};
  Coordinates thread{};
  uint64_t left_out_before = 0;
};

// A process cannot tell which buffer has the name that a watch asks for. So it answers for each, and the report picks.
struct Answer {
  uint32_t question = 0;                // Counts the watches, and then the traces.
  ObjectName object;                    // For a trace, `declared` is a kernel that ran.
  std::vector<std::string> parameters;  // What kernels call the buffer.
  std::string misfit;                   // Why it has no such element or thread, if it has none.
  std::vector<Step> steps;
  bool has_more_sources = false;  // Than the reads that `steps` lists for `--why`.
};

}  // namespace warpgrind
