#include "cli/source_checks.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>

#include "cli/architectures.h"
#include "cli/installation.h"
#include "cli/nvcc_steps.h"
#include "cli/preprocessor_flags.h"
#include "cli/staging.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/wire.h"

namespace warpgrind {
namespace {

constexpr std::chrono::seconds patience_per_source(120);

Words checker_arguments(const std::string& nvcc, const NvccLine& line) {
  Words words = preprocessor_flags(nvcc, line);
  if (line.relocatable) words.emplace_back("-fgpu-rdc");
  words.push_back("--cuda-gpu-arch=sm_" + checked_architecture(line).name);
  // Clang reads the host compiler's own C++ library, `omp.h` and the like, wherever that is installed.
  if (const std::string compiler = find_program(host_compiler_of(line)); !compiler.empty()) {
    const auto ask = [&](const char* question) {
      return std::string(trimmed(run_tool({{compiler, question}}).output));
    };
    const std::string headers = ask("-print-file-name=include");
    if (headers.starts_with('/')) words.push_back("-idirafter" + headers);
    const std::string start_file = ask("-print-file-name=crtbegin.o");
    if (start_file.starts_with('/')) words.push_back(fmt::format("--gcc-install-dir={}", folder_of(start_file)));
    if (const std::string root = ask("-print-sysroot"); root.starts_with('/')) words.push_back("--sysroot=" + root);
  }
  words.emplace_back("--");
  for (const std::string& path : line.sources()) {
    const std::vector<source::SourceFile> unit = source::read_unit(path, line.values_of("-I"));
    if (!unit.empty()) words.insert(words.end(), {language_of(line, unit), path});
  }
  return words;
}

Descriptor create(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
}

}  // namespace

Finding with_absolute_paths(Finding finding) {
  const auto mend = [](std::string& file) {
    if (!file.empty() && !file.starts_with('/')) file = current_directory() + '/' + file;
  };
  for (Frame& frame : finding.stack) mend(frame.file);
  for (Edit& edit : finding.edits) mend(edit.file);
  for (Related& related : finding.related) {
    for (Frame& frame : related.stack) mend(frame.file);
  }
  return finding;
}

NvccLine host_line_to_check(const Words& command) {
  NvccLine line = parse_host_line({command.begin() + 1, command.end()});
  line.host_compiler = command[0];
  std::erase_if(line.inputs, [&](const std::string& path) {
    const std::vector<source::SourceFile> unit = source::read_unit(path, line.values_of("-I"));
    return line.only_preprocesses || !(source::mentions(unit, "cuda") || source::needs_cuda(unit));
  });
  return line;
}

SourceChecks::SourceChecks(const std::string& nvcc, const NvccLine& line, std::string folder)
    : folder_(std::move(folder)), patience_(patience_per_source * line.sources().size()) {
  const std::string checker = find_program(library_folder() + "/warpgrind-source");
  const std::string toolkit = toolkit_of(nvcc);
  if (checker.empty()) {
    failure_ = "this warpgrind was built without libclang 22";
  } else if (toolkit.empty()) {
    failure_ = fmt::format("the headers that belong to {} were not found; set CUDA_HOME", nvcc);
  } else {
    Command command{{checker, toolkit, folder_ + "/outline"}};
    for (std::string& word : checker_arguments(nvcc, line)) command.words.push_back(std::move(word));
    const Descriptor records = create(folder_ + "/records");
    const Descriptor errors = create(folder_ + "/errors");
    if (!records || !errors) throw std::runtime_error("cannot write to " + folder_);
    child_.emplace(command, records.get(), errors.get());
  }
}

SourceChecks::~SourceChecks() {
  if (!child_ || child_->status()) return;
  kill(child_->pid(), SIGKILL);
  child_->wait(WallClock::now() + std::chrono::seconds(1));
}

SourceResults SourceChecks::finish() {
  if (!child_) return {.failure = failure_};
  if (child_->wait(WallClock::now() + patience_))
    throw std::runtime_error("interrupted before the sources were checked");
  SourceResults results{.outline = source::decode_outline(read_file(folder_ + "/outline").value_or(""))};
  const std::string records = read_file(folder_ + "/records").value_or("");
  for (std::string_view rest = records; std::optional<Record> record = take_record(rest);) {
    if (auto* finding = std::get_if<Finding>(&*record)) results.findings.push_back(with_absolute_paths(*finding));
    if (auto* skipped = std::get_if<SkippedCheck>(&*record)) results.partly_skipped.push_back(skipped->text);
  }
  if (!child_->status()) {
    results.failure = "Clang took too long";
  } else if (child_->status() != 0) {
    const std::string errors = read_file(folder_ + "/errors").value_or("");
    results.failure = contains(errors, "libclang") && contains(errors, "error while loading")
                          ? "libclang 22 is not installed"
                          : fmt::format("they ended with status {}: {}", *child_->status(), split(errors, '\n')[0]);
  }
  return results;
}

}  // namespace warpgrind
