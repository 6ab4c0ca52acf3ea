#include "report/resolver.h"

#include <algorithm>
#include <map>

#include "report/buffer_name.h"
#include "report/embedded_source.h"
#include "report/library_calls.h"
#include "report/python_advice.h"
#include "report/surroundings.h"
#include "report/underline.h"
#include "report/watches.h"
#include "support/characters.h"
#include "support/code_text.h"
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

// Where a kernel is all library code, the user's own line is the call that launched it.
void continue_into_launch(Entry& entry) {
  Finding& finding = entry.finding;
  const auto launch = std::ranges::find(finding.related, Role::launch, &Related::role);
  if (!entry.spot.callers.empty() || finding.stack.empty() || launch == finding.related.end()) return;
  finding.stack.insert(finding.stack.end(), launch->stack.begin(), launch->stack.end());
  entry.spot = entry.related_spots[launch - finding.related.begin()];
  const auto own =
      entry.spot.callers.empty() ? finding.stack.begin() : std::ranges::find(finding.stack, entry.spot.callers.front());
  if (own != finding.stack.begin()) entry.library_call = plain_function_name(std::prev(own)->function);
}

}  // namespace

Entry Resolver::resolve(Finding finding, std::string command) {
  Entry entry{.finding = std::move(finding), .command = std::move(command)};
  entry.kernel = kernel_of(entry.finding);
  std::string source;
  const auto complete = [&](Stack& stack) {
    const bool is_on_host = !stack.empty() && stack.back().host_address != 0;
    symbolize(stack);
    const Stack callers = is_on_host ? locate(stack).callers : Stack();
    if (!callers.empty()) source = callers.back().file;
  };
  complete(entry.finding.stack);
  std::vector<Ranks> ranks;
  for (Related& related : entry.finding.related) {
    ranks.push_back(related.role == Role::allocation ? symbolizer_.ranks_of(related.stack) : Ranks());
    complete(related.stack);
  }
  find_embedded_sources(entry.finding, files_);
  const Stack in_any_source = locate(entry.finding.stack).callers;
  entry.spot = locate(entry.finding.stack, source);
  for (const Related& related : entry.finding.related) entry.related_spots.push_back(locate(related.stack, source));
  continue_into_launch(entry);
  name_buffers(entry, ranks);
  quote(entry.spot, entry.finding.kind, as_named_at(entry.spot, entry.finding.subject, entry));
  for (size_t i = 0; i < entry.related_spots.size(); ++i) {
    Spot& spot = entry.related_spots[i];
    quote(spot, entry.finding.kind, as_named_at(spot, entry.finding.related[i].subject, entry));
  }
  take_advice(entry);
  // Whoever uses a header library may also be its author.
  if (!entry.kernel.empty() && !in_any_source.empty() &&
      std::ranges::count(entry.spot.callers, in_any_source.front()) == 0)
    add_related(entry, {"inside the library, it happens on this line", {in_any_source.front()}});
  place_edits(entry);
  return entry;
}

void Resolver::add_related(Entry& entry, Related related) {
  Spot& spot = entry.related_spots.emplace_back(Spot{.callers = related.stack});
  quote(spot, related.stack.front().column > 1 && entry.library_call.empty() ? Kind::compile_error : entry.finding.kind,
        {});
  entry.finding.related.push_back(std::move(related));
}

void Resolver::take_advice(Entry& entry) {
  if (std::optional<std::string> help = advise_in_python(entry, files_)) {
    entry.finding.help = std::move(*help);
    entry.finding.edits.clear();
    return;
  }
  if (tell_at_library_call(entry, files_) || blame_block_shape(entry)) return;
  Advice advice = advise(entry, files_);
  if (advice.help) entry.finding.help = std::move(*advice.help);
  for (Related& related : advice.related) add_related(entry, std::move(related));
}

// Drops what does not match the source, as where a macro stands for it.
void Resolver::place_edits(Entry& entry) {
  std::vector<Edit> edits;
  const auto add = [&](const Edit& edit, const std::string& file, uint32_t line, size_t offset) {
    const std::vector<std::string>& lines = files_.lines(file);
    if (line - 1 >= lines.size() || offset > lines[line - 1].size() || !files_.is_users(file)) return;
    const std::string_view text = lines[line - 1];
    const Edit placed{edit.from, edit.to, file, line,
                      static_cast<uint32_t>(characters_of(text.substr(0, offset)).size() + 1)};
    if (text.substr(offset).starts_with(edit.from) && std::ranges::count(edits, placed) == 0) edits.push_back(placed);
  };
  for (const Edit& edit : entry.finding.edits) {
    if (!edit.file.empty()) add(edit, display_path(edit.file), edit.line, edit.column - 1);
    if (!edit.file.empty() || entry.spot.callers.empty()) continue;
    const Surroundings around(entry.spot.callers.front(), files_);
    const Surroundings::Lines lines = around.statement();
    // A name that stands there twice may be right once. A conversion of `printf` is wrong wherever it stands.
    const bool is_name = is_name_character(edit.from[0]);
    if (is_name && (occurrences(around.code(lines), edit.from).size() != 1)) continue;
    for (uint32_t line = lines.first; line <= lines.last; ++line) {
      const std::string text =
          is_name ? std::string(around.code(line)) : replaced(around.text({line, line}), "%%", "  ");
      for (size_t at = text.find(edit.from); at != std::string::npos; at = text.find(edit.from, at + 1))
        add(edit, around.frame().file, line, at);
    }
  }
  entry.finding.edits = std::move(edits);
}

std::string Resolver::name_of(ObjectName object) {
  if (!object.declared.empty()) return object.declared;
  const Ranks ranks = symbolizer_.ranks_of(object.allocated_at);
  symbolize(object.allocated_at);
  const Stack callers = locate(object.allocated_at).callers;
  return buffer_name(locate(object.allocated_at, callers.empty() ? "" : callers.back().file).callers, files_, ranks);
}

Event Resolver::resolve(Step step) {
  symbolize(step.stack);
  Spot spot = locate(step.stack);
  if (spot.callers.empty()) {
    symbolize(step.launched_at);
    spot = locate(step.launched_at);
  }
  quote(spot, Kind::out_of_bounds, {});
  const bool has_object = !step.object.declared.empty() || !step.object.allocated_at.empty();
  const std::string name = has_object ? name_of(step.object) : "";
  return {std::string(warpgrind::name_of(step.action)),
          (has_object && name.empty() ? "buffer" : name) + step.element,
          step.value,
          spot.location,
          step.launch != 0 ? step.actor : "",
          step.launch != 0 ? "" : step.actor,
          step.launch,
          step.block,
          step.thread,
          step.left_out_before};
}

GapEntry Resolver::resolve(Gap gap) {
  const GapFacts& facts = facts_of(gap.reason);
  symbolize(gap.stack);
  Spot spot = locate(gap.stack);
  quote(spot, facts.kind, {});
  return {std::string(facts.name), gap.count, std::move(spot.location)};
}

bool Resolver::is_restricted(const Proviso& proviso) {
  if (proviso.declaration.empty()) return false;
  const std::vector<uint32_t> restricted = symbolizer_.restricted_parameters(proviso.declaration.front());
  return std::ranges::find_first_of(restricted, proviso.restricted_parameters) != restricted.end();
}

Stack Resolver::users_frames(Stack stack) {
  symbolize(stack);
  return locate(stack).callers;
}

void Resolver::symbolize(Stack& stack) {
  stack = symbolizer_.resolve(stack);
  // An address says nothing once the program has gone.
  for (Frame& frame : stack) frame = {frame.function, display_path(frame.file), frame.line, frame.column};
}

Spot Resolver::locate(const Stack& stack, const std::string& source) {
  Spot spot;
  for (const Frame& frame : stack) {
    if (frame.line != 0 && files_.is_users(frame.file) && !files_.is_third_party(frame, source))
      spot.callers.push_back(frame);
  }
  return spot;
}

void Resolver::name_buffers(Entry& entry, const std::vector<Ranks>& ranks) {
  std::map<uint32_t, std::string> names;
  entry.finding.name_buffers([&](uint32_t related) {
    const auto [name, is_new] = names.try_emplace(related);
    const Stack& frames = entry.related_spots.at(related).callers;
    const bool is_python = !frames.empty() && frames.front().file.ends_with(".py");
    if (is_new)
      name->second =
          is_python ? assigned_variable(frames.front(), files_) : buffer_name(frames, files_, ranks.at(related));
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
