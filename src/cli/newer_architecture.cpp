#include "cli/newer_architecture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "cli/installation.h"
#include "cli/nvcc_steps.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

long number_in(const std::string& text) { return std::strtol(text.c_str(), nullptr, 10); }

using Place = std::pair<std::string, long>;

// What is left of each line of the user's own files. The preprocessor marks where its output comes from with lines
// such as `# 12 "prog.cu" 2`, in which a 3 stands for a system header.
std::map<Place, std::string> own_lines(std::string_view preprocessed, const std::string& toolkit) {
  std::map<Place, std::string> lines;
  std::map<std::string, bool> is_own;
  Place place;
  for (const std::string_view line : split(preprocessed, '\n')) {
    if (line.starts_with("# ") && contains(line, "\"")) {
      const size_t name = line.find('"') + 1;
      const size_t flags = line.rfind('"');
      place = {std::string(line.substr(name, flags - name)), number_in(std::string(line.substr(2)))};
      if (is_own.contains(place.first)) continue;
      const bool is_toolkits = real_path(place.first).starts_with(toolkit + '/');
      is_own[place.first] = !is_toolkits && !contains(line.substr(flags), "3");
      continue;
    }
    if (is_own[place.first] && !trimmed(line).empty()) lines[place] += trimmed(line);
    ++place.second;
  }
  return lines;
}

std::optional<Place> first_newer_line(const BuildRequest& request, const NvccLine& line,
                                      const std::string& architecture) {
  // Some installations link each header into /usr/local/include, so the folder is found by way of a header.
  const std::string toolkit(folder_of(real_path(toolkit_of(request.nvcc) + "/include/cuda_runtime.h")));
  for (const std::string& source : line.cuda_sources()) {
    const auto lines_for = [&](const std::string& which) {
      return own_lines(run_nvcc(request, device_code_step(line, source, "-E", which)).output, toolkit);
    };
    std::map<Place, std::string> checked = lines_for(std::to_string(checked_architecture(line).number));
    for (const auto& [place, text] : lines_for(architecture)) {
      if (checked[place] != text) return place;
    }
  }
  return std::nullopt;
}

// Empty where it names none.
std::string newest_named(const NvccLine& line) {
  std::string newest;
  for (const std::string& value : line.goal == NvccLine::Goal::other ? Words() : line.architectures) {
    // Each of these includes Hopper in every toolkit that we take.
    const std::string list = value == "all" || value == "all-major" ? "sm_90" : value;
    for (const std::string_view piece : split(list, '_')) {
      const std::string name(piece.begin(), std::ranges::find_if_not(piece, is_name_character));
      if (std::pair(number_in(name), name) > std::pair(number_in(newest), newest)) newest = name;
    }
  }
  return newest;
}

}  // namespace

const Architecture& checked_architecture(const NvccLine& line) {
  return modelled_architecture(number_in(newest_named(line)));
}

std::optional<std::string> newer_architecture(const NvccLine& line) {
  const std::string newest = newest_named(line);
  return number_in(newest) > checked_architecture(line).number ? std::optional(newest) : std::nullopt;
}

std::string declaring_macro(const BuildRequest& request, const Staging& staging, const std::string& architecture) {
  const Place place = first_newer_line(request, staging.line(), architecture).value_or(Place());
  // In hexadecimal, a path passes through nvcc's shell unharmed.
  std::string file;
  for (const unsigned char c : real_path(staging.restored(place.first))) file += fmt::format("{:02x}", c);
  return fmt::format("WARPGRIND_MEANT_FOR=sm_{}_{}_{}", architecture, place.second, file);
}

std::optional<std::string> errors_for(const BuildRequest& request, const NvccLine& line,
                                      const std::string& architecture) {
  std::optional<std::string> errors;
  for (const std::string& source : line.cuda_sources()) {
    if (run_nvcc(request, device_code_step(line, source, "-ptx", std::to_string(checked_architecture(line).number)))
            .status == 0)
      continue;
    const Finished newer = run_nvcc(request, device_code_step(line, source, "-ptx", architecture));
    errors = errors.value_or("") + (newer.status != 0 ? newer.errors : "");
  }
  return errors;
}

}  // namespace warpgrind
