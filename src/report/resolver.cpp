#include "report/resolver.h"

#include <algorithm>
#include <map>

#include "report/buffer_name.h"
#include "report/underline.h"
#include "support/characters.h"
#include "support/code_text.h"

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

// Where a kernel is all library code, the user's own line is the call that launched it.
void continue_into_launch(Entry& entry) {
  Finding& finding = entry.finding;
  const auto launch = std::ranges::find(finding.related, Role::launch, &Related::role);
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
  quote(entry.spot, entry.finding.kind, as_named_at(entry.spot, entry.finding.subject, entry));
  for (size_t i = 0; i < entry.related_spots.size(); ++i) {
    Spot& spot = entry.related_spots[i];
    quote(spot, entry.finding.kind, as_named_at(spot, entry.finding.related[i].subject, entry));
  }
  return entry;
}

GapEntry Resolver::resolve(Gap gap) {
  const GapFacts& facts = facts_of(gap.reason);
  Spot spot = locate(gap.stack);
  quote(spot, facts.kind, {});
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
  std::map<uint32_t, std::string> names;
  entry.finding.name_buffers([&](uint32_t related) {
    const auto [name, is_new] = names.try_emplace(related);
    if (is_new) name->second = buffer_name(entry.related_spots.at(related).callers, files_);
    return name->second;
  });
}

// A finding names a buffer as the host does, while the line to underline may know it by a parameter's name.
Subject Resolver::as_named_at(const Spot& spot, Subject subject, const Entry& entry) {
  if (subject.action == Subject::Action::none || spot.callers.size() != 1) return subject;
  for (size_t i = 0; i < entry.related_spots.size(); ++i) {
    const Stack& launch = entry.related_spots[i].callers;
    if (launch.empty() || entry.finding.related[i].role != Role::launch) continue;
    const std::string parameter = parameter_for(subject.name.str(), launch.front(), spot.callers.front(), files_);
    if (!parameter.empty()) return {subject.space, parameter, subject.action};
  }
  return subject;
}

void Resolver::quote(Spot& spot, Kind kind, const Subject& subject) {
  if (spot.callers.empty()) return;
  const Frame& frame = spot.callers.front();
  Location& location = spot.location.emplace(Location{.file = frame.file, .line = frame.line});
  const std::vector<std::string>& lines = files_.lines(frame.file);
  if (frame.line > lines.size()) return;
  const std::string_view line = lines[frame.line - 1];
  const Stretch stretch = is_found_in_source(kind) ? expression_stretch(line, frame.column)
                                                   : statement_stretch(line, frame.column, subject);
  location.text = valid_utf8(line);
  location.column = characters_of(line.substr(0, stretch.start)).size() + 1;
  location.length = characters_of(line.substr(stretch.start, stretch.end - stretch.start)).size();
}

}  // namespace warpgrind
