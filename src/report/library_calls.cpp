#include "report/library_calls.h"

#include <algorithm>
#include <set>

#include "finding/compose.h"
#include "report/surroundings.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// CUB's device algorithms take their scratch space first.
bool is_scratch(const Entry& entry, SourceFiles& files) {
  if (!entry.library_call.starts_with("cub::Device")) return false;
  const Surroundings around(entry.spot.callers.front(), files);
  const std::string code = around.code(around.statement());
  const size_t open = code.find('(', find_word(code, unqualified(entry.library_call)));
  if (open == std::string::npos) return false;
  const std::vector<std::string_view> arguments = arguments_at(code, open);
  return !arguments.empty() && find_word(arguments[0], entry.finding.subject.name.str()) != std::string::npos;
}

bool is_read_and_written(const Finding& race) {
  const auto other = std::ranges::find(race.related, Role::other_access, &Related::role);
  return other != race.related.end() &&
         (other->subject.action == Subject::Action::reads) != (race.subject.action == Subject::Action::reads);
}

void tell_race(Finding& finding, const std::string& call) {
  const Text& name = finding.subject.name;
  if (finding.subject.space != Subject::Space::global) {
    finding.help = "";
  } else if (is_read_and_written(finding) && finding.clue.is_passed_twice) {
    finding.message = compose("the input and the output of `{}` overlap in `{}`", call, name);
    finding.label = "it overwrites elements that it has yet to read";
    finding.help = compose("give `{}` an output buffer of its own", call);
    finding.picture = {};
  } else if (is_read_and_written(finding)) {
    finding.help = compose(
        "`{}` both reads and writes `{}` here: check that the ranges that it is given do not overlap", call, name);
  } else {
    finding.help = compose(
        "`{}` writes one element of `{}` from several threads: check that its outputs do not overlap, and that no "
        "index occurs twice",
        call, name);
  }
}

// The arguments of the first template in `name`.
std::vector<std::string_view> template_arguments(std::string_view name) {
  std::vector<std::string_view> arguments;
  int depth = 0;
  for (size_t at = name.find('<'), begin = at + 1; at < name.size(); ++at) {
    depth += (name[at] == '<') - (name[at] == '>');
    if (depth > 1 || (depth == 1 && name[at] != ',')) continue;
    arguments.push_back(trimmed(name.substr(begin, at - begin)));
    if (depth == 0) break;
    begin = at + 1;
  }
  return arguments;
}

// The lower, the nearer to a cause.
int distance_from_cause(const Entry& entry) {
  const Finding& finding = entry.finding;
  const bool is_global = finding.subject.space == Subject::Space::global;
  switch (finding.kind) {
    case Kind::data_race: return is_global && is_read_and_written(finding) && finding.clue.is_passed_twice ? 0 : 2;
    case Kind::out_of_bounds: return is_global ? 1 : 3;
    case Kind::uninitialized_value: return is_global ? 2 : 3;
    default: return 1;
  }
}

}  // namespace

bool tell_at_library_call(Entry& entry, SourceFiles& files) {
  Finding& finding = entry.finding;
  const std::string& call = entry.library_call;
  if (call.empty()) return false;
  const Text& name = finding.subject.name;
  const bool is_global = finding.subject.space == Subject::Space::global;
  if (finding.kind == Kind::data_race || finding.kind == Kind::same_value_race) {
    tell_race(finding, call);
  } else if (finding.kind == Kind::out_of_bounds && is_global && is_scratch(entry, files)) {
    finding.help = compose(
        "`{}` is too small as scratch space: call `{}` with a null pointer first, and allocate as many bytes as it "
        "asks for",
        name, call);
  } else if (finding.kind == Kind::out_of_bounds && is_global && finding.clue.sort == Clue::Sort::overrun) {
    finding.help = compose(
        "`{}` is given a range or an index that reaches beyond the {} of `{}`: pass a smaller one, or make `{}` larger",
        call, Text::quantity(counted(finding.clue.elements, "element")), name, name);
  } else if (finding.kind == Kind::uninitialized_value && is_global && !is_scratch(entry, files)) {
    finding.help = compose(
        "`{}` is given a range of `{}` that is not all written: fill it first, or pass a shorter one", call, name);
  } else if (finding.kind == Kind::out_of_bounds || finding.kind == Kind::uninitialized_value ||
             finding.kind == Kind::barrier_divergence || finding.kind == Kind::warp_mask) {
    finding.help = "";
  }
  return true;
}

bool blame_block_shape(Entry& entry) {
  Finding& finding = entry.finding;
  Stack frames = finding.stack;
  for (const Related& related : finding.related)
    frames.insert(frames.end(), related.stack.begin(), related.stack.end());
  for (const Frame& frame : frames) {
    const std::string name = without_versioned_scopes(frame.function);
    const std::vector<std::string_view> arguments = template_arguments(name);
    // Each has the threads along x second, and those along y and z last.
    if (!name.starts_with("cub::Block") || arguments.size() < 4 || finding.clue.block_threads == 0) continue;
    const auto number = [&](size_t index) { return std::strtoull(std::string(arguments[index]).c_str(), nullptr, 10); };
    const uint64_t declared = number(1) * number(arguments.size() - 2) * number(arguments.size() - 1);
    if (declared == 0 || declared == finding.clue.block_threads) continue;
    finding.help = compose("`{}` is declared for {} threads, but the block has {}: make the two equal",
                           name.substr(0, name.find('<')), declared, finding.clue.block_threads);
    return true;
  }
  return false;
}

void drop_consequences_in_libraries(std::vector<Entry>& entries) {
  const auto is_same_call = [](const Entry& a, const Entry& b) {
    return !a.library_call.empty() && a.library_call == b.library_call && a.spot.callers == b.spot.callers &&
           a.command == b.command;
  };
  std::vector<Entry> kept;
  for (const Entry& entry : entries) {
    const int distance = distance_from_cause(entry);
    const auto is_nearer = [&](const Entry& other) {
      return is_same_call(entry, other) && distance_from_cause(other) < distance;
    };
    const auto is_alike = [&](const Entry& other) {
      const bool is_same_place = is_same_call(entry, other) ||
                                 (entry.spot.callers == other.spot.callers &&
                                  entry.finding.message == other.finding.message && entry.command == other.command);
      return is_same_place && other.finding.kind == entry.finding.kind &&
             other.finding.subject.name == entry.finding.subject.name;
    };
    const bool is_in_library = !entry.spot.callers.empty() &&
                               entry.finding.stack.front() != entry.spot.callers.front() && !entry.kernel.empty();
    if (is_in_library && std::ranges::any_of(entries, is_nearer)) continue;
    const auto alike = is_in_library ? std::ranges::find_if(kept, is_alike) : kept.end();
    alike != kept.end() ? void(alike->finding.count += entry.finding.count) : kept.push_back(entry);
  }
  entries = std::move(kept);
}

}  // namespace warpgrind
