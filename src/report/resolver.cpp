#include "report/resolver.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/buffer_name.h"
#include "report/characters.h"
#include "report/underline.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// The outermost frame of the first stack of device code.
std::string kernel_of(const Finding& finding) {
  if (is_found_in_source(finding.kind)) return {};
  const auto kernel_in = [](const Stack& stack) {
    std::string kernel;
    for (const Frame& frame : stack) {
      if (frame.host_address == 0) kernel = plain_function_name(frame.function);
    }
    return kernel;
  };
  std::string kernel = kernel_in(finding.stack);
  for (const Related& related : finding.related) {
    if (kernel.empty()) kernel = kernel_in(related.stack);
  }
  return kernel;
}

std::string without_name(std::string text, const std::string& marker) {
  const std::string quoted = '`' + marker + '`';
  for (const std::string_view kind : {"device", "pinned", "managed", "registered", "host"}) {
    // With its name, the phrase needed no article.
    const std::string phrase = fmt::format("{} buffer ", kind);
    text = replaced(std::move(text), phrase + quoted, fmt::format("a {} buffer", kind));
  }
  for (const std::string_view noun : {"buffer", "memory", "block", "allocation"}) {
    text = replaced(std::move(text), std::string(noun) + ' ' + quoted, noun);
  }
  return replaced(replaced(std::move(text), quoted, "the buffer"), marker, "buffer");
}

// Where a kernel is all library code, the user's own line is the call that launched it.
void continue_into_launch(Entry& entry) {
  Finding& finding = entry.finding;
  const auto launch = std::ranges::find_if(finding.related, is_launch);
  if (!entry.spot.callers.empty() || finding.stack.empty() || launch == finding.related.end()) return;
  finding.stack.insert(finding.stack.end(), launch->stack.begin(), launch->stack.end());
  entry.spot = entry.related_spots[launch - finding.related.begin()];
}

}  // namespace

Entry Resolver::resolve(Finding finding, std::string command) {
  Entry entry{.finding = std::move(finding), .command = std::move(command)};
  entry.kernel = kernel_of(entry.finding);
  entry.spot = locate(entry.finding.stack);
  for (Related& related : entry.finding.related) entry.related_spots.push_back(locate(related.stack));
  continue_into_launch(entry);
  name_buffers(entry);
  quote(entry.spot, entry.finding.kind, in_kernels_words(entry.finding.label, entry.spot, entry));
  for (size_t i = 0; i < entry.related_spots.size(); ++i) {
    Spot& spot = entry.related_spots[i];
    quote(spot, entry.finding.kind, in_kernels_words(entry.finding.related[i].message, spot, entry));
  }
  return entry;
}

GapEntry Resolver::resolve(Gap gap) {
  const GapFacts& facts = facts_of(gap.reason);
  Spot spot = locate(gap.stack);
  quote(spot, facts.kind, "");
  return {std::string(facts.name), gap.count, std::move(spot.location)};
}

bool Resolver::is_restricted(const Proviso& proviso) {
  if (proviso.declaration.empty()) return false;
  const std::vector<uint32_t> restricted = symbolizer_.restricted_parameters(proviso.declaration.front());
  return std::ranges::find_first_of(restricted, proviso.restricted_parameters) != restricted.end();
}

Spot Resolver::locate(Stack& stack) {
  stack = symbolizer_.resolve(stack);
  Spot spot;
  for (Frame& frame : stack) {
    // An address says nothing once the program has gone.
    frame = {frame.function, display_path(frame.file), frame.line, frame.column};
    if (frame.line != 0 && files_.is_users(frame.file)) spot.callers.push_back(frame);
  }
  return spot;
}

void Resolver::name_buffers(Entry& entry) {
  for (size_t i = 0; i < entry.related_spots.size(); ++i) {
    const std::string marker = buffer_name_marker(i);
    std::optional<std::string> name;
    for (std::string* text : texts_of(entry.finding)) {
      if (!contains(*text, marker)) continue;
      if (!name) name = buffer_name(entry.related_spots[i].callers, files_);
      *text = name->empty() ? without_name(*text, marker) : replaced(*text, marker, *name);
    }
  }
}

// A label names a buffer as the host does, while the line to underline may know it by a parameter's name.
std::string Resolver::in_kernels_words(const std::string& label, const Spot& spot, const Entry& entry) {
  const size_t start = label.find('`') + 1;
  if (start == 0 || spot.callers.size() != 1) return label;
  const std::string buffer = label.substr(start, label.find_first_of("[`", start) - start);
  for (size_t i = 0; i < entry.related_spots.size(); ++i) {
    const Stack& launch = entry.related_spots[i].callers;
    if (launch.empty() || !is_launch(entry.finding.related[i])) continue;
    const std::string parameter = parameter_for(buffer, launch.front(), spot.callers.front(), files_);
    if (!parameter.empty()) return label.substr(0, start) + parameter + label.substr(start + buffer.size());
  }
  return label;
}

void Resolver::quote(Spot& spot, Kind kind, std::string_view label) {
  if (spot.callers.empty()) return;
  const Frame& frame = spot.callers.front();
  Location& location = spot.location.emplace(Location{.file = frame.file, .line = frame.line});
  const std::vector<std::string>& lines = files_.lines(frame.file);
  if (frame.line > lines.size()) return;
  const std::string_view line = lines[frame.line - 1];
  const Stretch stretch =
      is_found_in_source(kind) ? expression_stretch(line, frame.column) : statement_stretch(line, frame.column, label);
  location.text = valid_utf8(line);
  location.column = characters_of(line.substr(0, stretch.start)).size() + 1;
  location.length = characters_of(line.substr(stretch.start, stretch.end - stretch.start)).size();
}

}  // namespace warpgrind
