#include "support/pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace warpgrind {
namespace {

constexpr size_t smallest_mapping = size_t{128} << 10;
constexpr size_t huge_page = size_t{2} << 20;
constexpr std::align_val_t cache_line{64};

size_t mapped_size(size_t size) { return size < huge_page ? size : (size + huge_page - 1) / huge_page * huge_page; }

std::byte* map(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(memory);
}

// Only an aligned stretch can become a huge page, so map more and trim.
std::byte* map_aligned(size_t size) {
  std::byte* wide = map(size + huge_page);
  const size_t lead = -reinterpret_cast<uintptr_t>(wide) % huge_page;
  if (lead != 0) munmap(wide, lead);
  munmap(wide + lead + size, huge_page - lead);

  return wide + lead;
}

}  // namespace

Pages::Pages(size_t size, Use use) : size_(size), use_(use) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc();
  if (size >= huge_page) {
    data_ = map_aligned(mapped_size(size));
    madvise(data_, mapped_size(size), use == Use::dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  } else if (size >= smallest_mapping) {
    data_ = map(mapped_size(size));
  } else if (size != 0) {
    // An atomic on the last bytes may touch their whole word.
    const size_t in_whole_words = (size + 3) / 4 * 4;
    data_ = std::memset(::operator new(in_whole_words, cache_line), 0, in_whole_words);
  }
}

void Pages::expect_dense_use() {
  if (std::exchange(use_, Use::dense) == Use::sparse && size_ >= huge_page)
    madvise(data_, mapped_size(size_), MADV_HUGEPAGE);
}

Pages::~Pages() {
  if (size_ >= smallest_mapping) {
    munmap(data_, mapped_size(size_));
  } else if (data_ != nullptr) {
    ::operator delete(data_, cache_line);
  }
}

}  // namespace warpgrind
