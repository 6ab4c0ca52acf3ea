// Stand-ins for the files that nvcc cannot be given as they are.
//
// nvcc pastes file names into shell commands, splits some at commas, and reads neither UTF-16 nor CUDA in a `.cpp`. So
// it is given only plain names:
//   - a source becomes a copy that opens with `#line 1 "its own name"`, so that errors and debug information name it;
//   - include folders go to the host compiler in a response file, which nvcc passes on unread;
//   - objects and library folders become links, and outputs are moved to their place afterwards.
// A command line of plain names and ordinary files is left alone. The user's files are never written to.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/nvcc_line.h"
#include "source/unit.h"

namespace warpgrind {

class Staging {
 public:
  // `folder` is private and has a plain name. Throws where it cannot be written to.
  Staging(NvccLine line, std::string folder);

  const NvccLine& line() const { return line_; }
  // What the user should know, such as a source that is compiled as CUDA against its name.
  const Words& notes() const { return notes_; }

  // warpgrind itself may be installed under an odd name.
  Words with_plain_runtime_folder(Words arguments) const;
  // Moves the outputs to where the user asked for them, and mends the names in dependency files.
  void deliver() const;
  // With the user's names in place of the stand-ins.
  std::string restored(std::string text) const;
  // The same for a rule in make's syntax.
  std::string restored_rule(std::string rule) const;

 private:
  // Whatever appears as `from` with some ending becomes `to` with that ending.
  struct Move {
    std::string from;
    std::string to;
  };

  void stage_options();
  void stage_include_folders();
  std::string stage_source(const std::string& path);
  std::string copy_unit(const std::vector<source::SourceFile>& unit, const std::string& name);
  std::string stage_output(const std::string& path);
  std::string link_to(const std::string& path);
  std::string stand_in(const std::string& path, const std::string& name);

  NvccLine line_;
  std::string folder_;
  Words include_folders_;
  Words host_options_;  // For the response file.
  Words notes_;
  std::map<std::string, std::string> original_of_;
  std::vector<Move> moves_;
};

// "cuda", "c++" or "c".
std::string language_of(const NvccLine& line, const std::vector<source::SourceFile>& unit);

}  // namespace warpgrind
