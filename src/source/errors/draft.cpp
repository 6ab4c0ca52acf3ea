#include "source/errors/draft.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/code_text.h"

namespace warpgrind::source {

Draft::Draft(std::string path, std::string text)
    : path_(std::move(path)),
      original_(std::move(text)),
      line_starts_{0},
      text_(original_),
      code_(code_only(text_)),
      origins_(text_.size() + 1) {
  std::iota(origins_.begin(), origins_.end(), 0);
  for (size_t at = 0; at < text_.size(); ++at) {
    if (text_[at] == '\n') line_starts_.push_back(at + 1);
  }
}

Frame Draft::place_of(size_t offset) const {
  const auto next = std::ranges::upper_bound(line_starts_, origins_[offset]);
  return {.file = path_,
          .line = static_cast<uint32_t>(next - line_starts_.begin()),
          .column = static_cast<uint32_t>(origins_[offset] - *std::prev(next) + 1)};
}

Edit Draft::replace(size_t begin, size_t end, std::string with) {
  const Frame place = place_of(begin);
  pending_.push_back({begin, end, with});
  return {original_.substr(origins_[begin], origins_[end] - origins_[begin]), std::move(with), path_, place.line,
          place.column};
}

void Draft::apply() {
  if (pending_.empty()) return;
  std::string text;
  std::vector<size_t> origins;
  size_t at = 0;
  pending_.push_back({text_.size(), text_.size()});
  for (const Change& change : std::exchange(pending_, {})) {
    text += text_.substr(at, change.begin - at) + change.with;
    origins.insert(origins.end(), origins_.data() + at, origins_.data() + change.begin);
    origins.insert(origins.end(), change.with.size(), origins_[change.begin]);
    at = change.end;
  }
  origins.push_back(original_.size());
  text_ = std::move(text);
  code_ = code_only(text_);
  origins_ = std::move(origins);
}

}  // namespace warpgrind::source
