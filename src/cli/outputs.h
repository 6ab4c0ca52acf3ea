// Where a report goes, and the exit status that follows from it.
#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "report/report.h"
#include "report/suppressions.h"
#include "support/files.h"

namespace warpgrind {

class Outputs {
 public:
  // Reads the suppressions and opens the files now, so that nothing is run whose report would be lost. What fails is
  // added to the failures of `report`.
  Outputs(OutputOptions options, Report& report);

  const std::vector<Suppression>& suppressions() const { return suppressions_; }

  // Gives the exit status.
  int deliver(Report report);

 private:
  struct File {
    std::string path;
    Descriptor descriptor;
    std::string (*render)(const Report&) = nullptr;
    bool is_rewritable = false;
  };

  static File open_file(const std::string& path);
  void write_files(Report& report);
  void write_text(Report& report);

  OutputOptions options_;
  std::vector<Suppression> suppressions_;
  std::vector<File> files_;
  File log_;
};

// With `%p`, `%q{NAME}` and `%%` replaced.
std::string log_file_name(std::string_view pattern);

}  // namespace warpgrind
