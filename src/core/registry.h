// The device code that a program's start-up code announces, and the host addresses that stand for its kernels and
// variables. This happens before there is a `Context`, and must not make one, since the program may yet fork.
#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "memory/allocation.h"
#include "ptx/container.h"

namespace warpgrind::core {

// Device code as nvcc embedded it. It is parsed when a device first needs it.
struct Image {
  struct ManagedVariable {
    void** pointer = nullptr;  // Through which host code reaches it.
    std::string name;
  };

  const void* container = nullptr;
  bool is_unregistered = false;
  std::vector<ManagedVariable> managed_variables;
  std::string ptx;  // Where there is no container: the text of one unit, or of several in a row.
};

// Safe to use from any thread.
class Registry {
 public:
  enum class Sort : uint8_t { kernel, variable };
  struct Symbol {
    const Image* image = nullptr;
    std::string name;
    Sort sort = Sort::kernel;
  };

  Image& add_image(const void* container) {
    const std::scoped_lock lock(mutex_);
    return images_.emplace_back(container);
  }

  // Several units may instantiate one template. A library that is unloaded leaves its addresses to the next.
  void add(Address address, Symbol symbol) {
    const std::scoped_lock lock(mutex_);
    Symbol& known = symbols_[address];
    if (known.image == nullptr || known.image->is_unregistered) known = std::move(symbol);
  }

  const Symbol* find(Address address, Sort sort) {
    const std::scoped_lock lock(mutex_);
    const auto found = symbols_.find(address);
    return found != symbols_.end() && found->second.sort == sort ? &found->second : nullptr;
  }

  void note_architecture(uint32_t number) {
    const std::scoped_lock lock(mutex_);
    named_architecture_ = std::max(named_architecture_, number);
  }

  // The newest that a checked build has named, or 0.
  uint32_t named_architecture() {
    const std::scoped_lock lock(mutex_);
    return named_architecture_;
  }

  std::vector<const void*> containers() {
    const std::scoped_lock lock(mutex_);
    std::vector<const void*> all;
    for (const Image& image : images_) {
      if (!image.is_unregistered) all.push_back(image.container);
    }
    return all;
  }

  uint32_t newest_architecture_of_ptx() {
    const std::scoped_lock lock(mutex_);
    uint32_t newest = 0;
    for (const Image& image : images_) {
      if (!image.is_unregistered) newest = std::max(newest, ptx::architecture_of_ptx(image.container));
    }
    return newest;
  }

 private:
  std::mutex mutex_;
  uint32_t named_architecture_ = 0;
  std::deque<Image> images_;
  std::unordered_map<Address, Symbol> symbols_;
};

}  // namespace warpgrind::core
