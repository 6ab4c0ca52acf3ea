// Fits a finding to the user's source, which a check cannot see. Advice never asks for what the code does already.
#pragma once

#include <optional>

#include "report/report.h"
#include "report/source_files.h"

namespace warpgrind {

struct Advice {
  std::optional<Text> help;  // Replaces the check's own, also where it is empty.
  std::vector<Related> related;
};

Advice advise(const Entry& entry, SourceFiles& files);
// Whether the source shows what the finding's proviso asks of it.
bool source_agrees(const Entry& entry, SourceFiles& files);

// These are in `overrun_advice.cpp`.
Advice advise_on_overrun(const Entry& entry, SourceFiles& files);
Advice advise_on_inner_index(const Entry& entry, SourceFiles& files);

// An inner index that is too large leaves the whole array in its last row, which is no second mistake.
void drop_overruns_of_bad_rows(std::vector<Entry>& entries);

// Where the first related place with that role lies in the user's files, or null.
const Frame* frame_of(const Entry& entry, Role role);

}  // namespace warpgrind
