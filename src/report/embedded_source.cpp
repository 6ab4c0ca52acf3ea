#include "report/embedded_source.h"

#include <unistd.h>

#include <set>

#include "support/files.h"
#include "support/text.h"
#include "wire/front.h"

namespace warpgrind {
namespace {

using Lines = std::vector<std::string>;

bool is_copy(const std::string& file) {
  for (std::string folder(folder_of(file)); folder.size() > 1; folder = folder_of(folder)) {
    if (access((folder + '/' + generated_marker).c_str(), F_OK) == 0) return true;
  }
  return false;
}

// How many characters of the lines around `at` stand in the lines around `candidate`, without a break.
size_t agreement(const Lines& copy, size_t at, const Lines& original, size_t candidate) {
  size_t characters = 0;
  for (const size_t step : {size_t{1}, ~size_t{0}}) {
    for (size_t ours = at, theirs = candidate; ours < copy.size() && theirs < original.size();
         ours += step, theirs += step) {
      if (!contains(original[theirs], trimmed(copy[ours]))) break;
      characters += trimmed(copy[ours]).size();
    }
  }
  return characters;
}

void move_to_original(Frame& frame, const std::set<std::string>& candidates, SourceFiles& files) {
  // A brace or a `return` could stand anywhere.
  constexpr size_t least_agreement = 24;
  const Lines& copy = files.lines(frame.file);
  if (frame.line - 1 >= copy.size() || trimmed(copy[frame.line - 1]).empty()) return;
  const std::string_view text = copy[frame.line - 1];
  Frame best = frame;
  size_t most = least_agreement - 1;
  for (const std::string& file : candidates) {
    const Lines& original = files.lines(file);
    for (size_t line = 0; line < original.size(); ++line) {
      const size_t characters = agreement(copy, frame.line - 1, original, line);
      if (characters <= most) continue;
      most = characters;
      const size_t shift = original[line].find(trimmed(text)) - text.find(trimmed(text));
      best = {frame.function, file, static_cast<uint32_t>(line + 1),
              frame.column != 0 ? static_cast<uint32_t>(frame.column + shift) : 0};
    }
  }
  frame = best;
}

}  // namespace

void find_embedded_sources(Finding& finding, SourceFiles& files) {
  std::vector<Frame*> in_copies;
  std::set<std::string> candidates;
  const auto sort = [&](Stack& stack) {
    for (Frame& frame : stack) {
      if (files.is_users(frame.file)) {
        candidates.insert(frame.file);
      } else if (is_copy(real_path(frame.file))) {
        in_copies.push_back(&frame);
      }
    }
  };
  sort(finding.stack);
  for (Related& related : finding.related) sort(related.stack);
  for (Frame* frame : in_copies) move_to_original(*frame, candidates, files);
}

}  // namespace warpgrind
