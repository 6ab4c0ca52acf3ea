#include "memory/allocation.h"

#include <algorithm>
#include <cstring>

namespace warpgrind {
namespace {

constexpr uint64_t word_bytes = 8;

// One byte may look fresh by chance, so the never-written bytes of a word are judged together.
void notice_in_word(Allocation& allocation, ByteRange word) {
  Definedness& definedness = allocation.definedness;
  const auto unwritten = [&](uint64_t at) {
    return !definedness.is_defined({at, at + 1}) && definedness.origin_at(at) <= poison;
  };
  bool written = false;
  for (uint64_t at = word.begin; at < word.end; ++at) {
    written = written || (allocation.data[at] != fresh_host_byte(at) && unwritten(at));
  }
  for (uint64_t at = word.begin; written && at < word.end; ++at) {
    if (unwritten(at)) definedness.define({at, at + 1});
  }
}

bool is_fresh_word(const std::byte* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word == fresh_host_word;
}

}  // namespace

std::vector<Address> words_of(std::span<const std::byte> bytes) {
  std::vector<Address> words(bytes.size() / word_bytes);
  std::copy_n(bytes.begin(), words.size() * word_bytes, std::as_writable_bytes(std::span(words)).begin());
  return words;
}

void fill_with_fresh_host_bytes(std::byte* bytes, uint64_t size) {
  for (const std::byte* end = bytes + size; bytes < end;) {
    const auto address = reinterpret_cast<Address>(bytes);
    if (address % word_bytes == 0 && static_cast<uint64_t>(end - bytes) >= word_bytes) {
      std::memcpy(bytes, &fresh_host_word, word_bytes);
      bytes += word_bytes;
    } else {
      *bytes++ = fresh_host_byte(address);
    }
  }
}

void notice_host_writes(Allocation& allocation, ByteRange range) {
  if (allocation.fetch) return allocation.fetch(range);
  if (!is_host_visible(allocation.kind) || allocation.definedness.is_defined(range)) return;
  const auto word_at = [&](uint64_t at) {
    const uint64_t begin = at / word_bytes * word_bytes;
    return ByteRange{begin, std::min(allocation.size, begin + word_bytes)};
  };
  allocation.definedness.for_each_undefined(range, [&](ByteRange hole, OriginId origin) {
    if (origin > poison) return;
    notice_in_word(allocation, word_at(hole.begin));
    const ByteRange last = word_at(hole.end - 1);
    uint64_t written_from = word_at(hole.begin).end;
    for (uint64_t at = written_from; at <= last.begin; at += word_bytes) {
      if (at != last.begin && !is_fresh_word(allocation.data + at)) continue;
      if (written_from < at) allocation.definedness.define({written_from, at});
      written_from = at + word_bytes;
    }
    notice_in_word(allocation, last);
  });
}

}  // namespace warpgrind
