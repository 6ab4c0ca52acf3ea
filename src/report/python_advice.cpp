#include "report/python_advice.h"

#include <algorithm>

#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

bool passes_through(const Finding& finding, std::string_view folder) {
  const auto is_in = [&](const Stack& stack) {
    return std::ranges::any_of(stack, [&](const Frame& frame) { return contains(frame.file, folder); });
  };
  return is_in(finding.stack) || std::ranges::any_of(finding.related, is_in, &Related::stack);
}

std::string_view line_of(const Frame& frame, SourceFiles& files) {
  const std::vector<std::string>& lines = files.lines(frame.file);
  return frame.line - 1 < lines.size() ? std::string_view(lines[frame.line - 1]) : "";
}

bool mentions_strides(const Finding& finding) {
  return std::ranges::any_of(finding.notes, [](const Text& note) { return contains(note.str(), "not contiguous"); });
}

// An empty help is better than one in another language.
std::string for_triton(const Finding& finding, std::string_view line) {
  if (finding.kind == Kind::out_of_bounds && mentions_strides(finding))
    return "pass the strides of a tensor that is not contiguous, or call `.contiguous()` on it first";
  if (finding.kind == Kind::out_of_bounds) {
    return contains(line, "mask") ? "the mask lets this element through: compare each offset with its own dimension"
                                  : "give this access a `mask=` that leaves out the offsets past the end of the tensor";
  }
  if (finding.kind == Kind::data_race) {
    return "programs run in any order: give each its own elements, or combine their results with an atomic such as "
           "`tl.atomic_add`; within one program, `tl.debug_barrier()` orders a store before a load";
  }
  return "";
}

std::string for_numba(const Finding& finding) {
  if (finding.kind == Kind::out_of_bounds)
    return "Numba checks no index: compare each one with its own dimension of the array's `shape`";
  if (finding.kind == Kind::data_race && finding.subject.space == Subject::Space::shared)
    return "call `cuda.syncthreads()` between the two accesses, or update the element with `cuda.atomic`";
  if (finding.kind == Kind::data_race)
    return "give each thread its own elements, or update shared ones with `cuda.atomic`, as in `cuda.atomic.add`";
  return finding.kind == Kind::barrier_divergence ? "every thread of a block must reach the same `cuda.syncthreads()`"
                                                  : "";
}

}  // namespace

std::optional<std::string> advise_in_python(const Entry& entry, SourceFiles& files) {
  const Finding& finding = entry.finding;
  if (entry.spot.callers.empty() || !entry.spot.callers.front().file.ends_with(".py")) return std::nullopt;
  const bool is_torch = passes_through(finding, "/torch/") || passes_through(finding, "/torch_");
  if (finding.kind == Kind::stream_race) {
    return is_torch ? "make the later stream wait first, as in `later.wait_stream(earlier)`"
                    : "record an event after the earlier work, and make the later stream wait for it";
  }
  const bool is_unset = finding.kind == Kind::unwritten_result || finding.kind == Kind::uninitialized_value;
  if (is_unset && finding.subject.space != Subject::Space::shared && finding.subject.space != Subject::Space::local)
    return "`empty` and `device_array` leave memory unset: write every element, or allocate with `zeros`";
  if (passes_through(finding, "/triton/")) return for_triton(finding, line_of(entry.spot.callers.front(), files));
  if (passes_through(finding, "/numba/cuda/")) return for_numba(finding);
  return std::nullopt;
}

std::string assigned_variable(const Frame& frame, SourceFiles& files) {
  const std::string_view line = line_of(frame, files);
  const size_t sign = line.find('=');
  const std::string_view name = trimmed(line.substr(0, sign));
  const bool is_plain = sign != std::string_view::npos && !line.substr(sign).starts_with("==") &&
                        std::ranges::all_of(name, [](char c) { return is_name_character(c) || c == '.'; });
  return is_plain ? std::string(name) : "";
}

}  // namespace warpgrind
