// The words of a finding. They are put together by `compose`, and are never parsed again.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace warpgrind {

class Text {
 public:
  // A stretch that speaks of a buffer. Only the host's source knows what a buffer is called, and only the report reads
  // that source, so the stretch holds words that do without the name: "a device buffer".
  struct Mention {
    uint32_t begin = 0;
    uint32_t size = 0;
    uint32_t related = 0;  // The place in `Finding::related` that allocates the buffer.
    std::string before;    // These two go around the name, once it is known: "device buffer `" and "`".
    std::string after;

    bool operator==(const Mention&) const = default;
  };

  Text() = default;
  Text(std::string literal);
  Text(std::string_view literal) : Text(std::string(literal)) {}
  Text(const char* literal) : Text(std::string(literal)) {}
  Text(std::string text, std::vector<Mention> mentions, uint64_t gist)
      : text_(std::move(text)), mentions_(std::move(mentions)), gist_(gist) {}
  // A size, an index or a count in words, such as "3 bytes". It adds nothing to the gist.
  static Text quantity(std::string words) { return {std::move(words), {}, 0}; }

  const std::string& str() const { return text_; }
  bool empty() const { return text_.empty(); }
  const std::vector<Mention>& mentions() const { return mentions_; }
  // Equal for texts that were composed in the same way, and differ at most in their quantities.
  uint64_t gist() const { return gist_; }

  Text& operator+=(const Text& more);
  friend Text operator+(Text first, const Text& second) { return first += second; }
  // Settles every mention. `name_at` gives the name for a related place, or nothing where the source does not tell.
  void name_buffers(const std::function<std::string(uint32_t related)>& name_at);

  bool operator==(const Text& other) const { return text_ == other.text_ && mentions_ == other.mentions_; }

 private:
  std::string text_;
  std::vector<Mention> mentions_;  // In order.
  uint64_t gist_ = 0;
};

// The gist of one part followed by another. It is the same in every process.
uint64_t join_gists(uint64_t first, uint64_t second);

}  // namespace warpgrind
