#include "finding/text.h"

namespace warpgrind {

Text::Text(std::string literal)
    : text_(std::move(literal)), gist_(text_.empty() ? 0 : std::hash<std::string>()(text_)) {}

Text& Text::operator+=(const Text& more) {
  for (Mention mention : more.mentions_) {
    mention.begin += text_.size();
    mentions_.push_back(std::move(mention));
  }
  text_ += more.text_;
  gist_ = join_gists(gist_, more.gist_);
  return *this;
}

void Text::name_buffers(const std::function<std::string(uint32_t related)>& name_at) {
  for (auto mention = mentions_.rbegin(); mention != mentions_.rend(); ++mention) {
    const std::string name = name_at(mention->related);
    if (!name.empty() && mention->begin <= text_.size())
      text_.replace(mention->begin, mention->size, mention->before + name + mention->after);
  }
  mentions_.clear();
}

uint64_t join_gists(uint64_t first, uint64_t second) {
  constexpr uint64_t odd_factor = 0x9E37'79B9'7F4A'7C15;
  return second == 0 ? first : (first * odd_factor) + second;
}

}  // namespace warpgrind
