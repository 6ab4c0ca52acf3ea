#pragma once

#include <cstddef>
#include <utility>

namespace warpgrind {

// Zeroed memory, aligned to a cache line. Large sizes cost nothing until touched. Throws std::bad_alloc.
class Pages {
 public:
  // Huge pages suit memory that is used from end to end; with sparse use they would multiply its cost.
  enum class Use { dense, sparse };

  // Dense where even sparse use would waste little.
  static Use cautious_use(size_t size) { return size <= size_t{4} << 20 ? Use::dense : Use::sparse; }

  Pages() = default;
  explicit Pages(size_t size, Use use = Use::dense);
  Pages(Pages&& other) noexcept { swap(other); }
  Pages& operator=(Pages&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Pages();

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }
  size_t size() const { return size_; }
  // For sparse memory that turns out to be used from end to end.
  void expect_dense_use();

 private:
  void swap(Pages& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(use_, other.use_);
  }

  void* data_ = nullptr;
  size_t size_ = 0;
  Use use_ = Use::dense;
};

}  // namespace warpgrind
