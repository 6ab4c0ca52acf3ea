// `compose("{} holds {} bytes", name, size)` is `fmt::format` for the words of a finding. It keeps the mentions of
// buffers in its arguments, and leaves numbers out of the gist, so that findings which differ only in them fold.
#pragma once

#include <fmt/format.h>

#include <type_traits>

#include "finding/text.h"

namespace warpgrind {
namespace composing {

struct Draft {
  fmt::memory_buffer buffer;
  std::vector<Text::Mention> mentions;
  uint64_t gist = 0;
};

// An argument that is a `Text`, on its way into a draft.
struct Insert {
  const Text& text;
  Draft& draft;
};

template <class T>
using Passed = std::conditional_t<std::is_same_v<T, Text>, Insert, const T&>;

template <class T>
Passed<T> pass(const T& argument, Draft& draft) {
  if constexpr (std::is_convertible_v<const T&, Text>) draft.gist = join_gists(draft.gist, Text(argument).gist());
  if constexpr (std::is_same_v<T, Text>) {
    return {argument, draft};
  } else {
    return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): it lives until `compose` returns
  }
}

}  // namespace composing

template <class... Arguments>
Text compose(fmt::format_string<composing::Passed<Arguments>...> pattern, const Arguments&... arguments) {
  const fmt::string_view view = pattern;
  composing::Draft draft;
  draft.gist = Text(std::string_view(view.data(), view.size())).gist();
  fmt::format_to(fmt::appender(draft.buffer), pattern, composing::pass(arguments, draft)...);
  return {fmt::to_string(draft.buffer), std::move(draft.mentions), draft.gist};
}

}  // namespace warpgrind

template <>
struct fmt::formatter<warpgrind::composing::Insert> : fmt::formatter<fmt::string_view> {
  auto format(const warpgrind::composing::Insert& insert, format_context& context) const {
    for (const warpgrind::Text::Mention& mention : insert.text.mentions())
      insert.draft.mentions.emplace_back(mention).begin += insert.draft.buffer.size();
    return formatter<fmt::string_view>::format(insert.text.str(), context);
  }
};
