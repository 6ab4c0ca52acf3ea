#include "source/size_links.h"

#include <algorithm>

#include "finding/compose.h"
#include "support/files.h"

namespace warpgrind::source {
namespace {

bool passes_through(const Stack& stack, const Frame& place) {
  return std::ranges::any_of(stack, [&](const Frame& frame) {
    return frame.line == place.line && (frame.file == place.file || real_path(frame.file) == real_path(place.file));
  });
}

bool mentions(const Finding& finding, const Frame& place) {
  return passes_through(finding.stack, place) ||
         std::ranges::any_of(finding.related, [&](const Related& r) { return passes_through(r.stack, place); });
}

bool is_overrun(Kind kind) { return kind == Kind::out_of_bounds || kind == Kind::copy_out_of_bounds; }
bool is_shortfall(Kind kind) { return kind == Kind::uninitialized_value || kind == Kind::unwritten_result; }

// The place of the wrong size that explains `effect`. A short allocation explains overruns of that buffer; a short copy
// or memset explains what is left unwritten in it.
const Frame* cause_of(const Finding& effect, const Finding& size) {
  if (size.subject.space == Subject::Space::shared && effect.subject.space != Subject::Space::shared) return nullptr;
  const Frame* place = &size.stack.front();
  if (is_overrun(effect.kind) && mentions(effect, *place)) return place;
  for (const Related& related : size.related) {
    const bool is_mentioned = mentions(effect, related.stack.front());
    if (related.role == Role::same_mistake) {
      place = &related.stack.front();
      if (is_overrun(effect.kind) && is_mentioned) return place;
    } else if (related.role == Role::allocation && is_shortfall(effect.kind) && is_mentioned) {
      return place;
    }
  }
  return nullptr;
}

void link(Finding& effect, const Finding& size) {
  const Frame* place = cause_of(effect, size);
  if (place == nullptr) return;
  effect.notes.push_back(
      compose("the likely cause is the size at {}:{}: {}", file_name_of(place->file), place->line, size.label));
  // Advice to guard an index would hide the real mistake.
  if (!size.help.empty()) effect.help = compose("on line {}, {}", place->line, size.help);
}

}  // namespace

std::vector<Finding> as_shown(std::vector<Finding> from_source) {
  for (Finding& finding : from_source) {
    std::erase_if(finding.related, [](const Related& related) { return related.role == Role::allocation; });
  }
  return from_source;
}

bool repeats_any(const Finding& finding, const std::vector<Finding>& from_source) {
  if (finding.kind != Kind::out_of_bounds || finding.subject.space == Subject::Space::none) return false;
  return std::ranges::any_of(from_source, [&](const Finding& early) {
    const bool is_same_array =
        finding.subject.space == Subject::Space::local || early.subject.name == finding.subject.name;
    return early.kind == finding.kind && is_same_array && passes_through(finding.stack, early.stack.front());
  });
}

void name_wrong_sizes(Finding& finding, const std::vector<Finding>& from_source) {
  for (const Finding& size : from_source) {
    if (size.kind == Kind::suspicious_size) link(finding, size);
  }
}

}  // namespace warpgrind::source
