#pragma once

#include <cstddef>
#include <utility>

namespace warpgrind {

// Zeroed memory, aligned to a cache line. Large sizes cost nothing until touched. Throws std::bad_alloc.
class Pages {
 public:
  // Huge pages suit memory that is used from end to end; with sparse use they would multiply its cost.
  enum class Use { dense, sparse };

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

 private:
  void swap(Pages& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace warpgrind
