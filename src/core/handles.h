// Streams, events, graphs and the like, by the handles that the program holds. A handle is never reused.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "core/call.h"

namespace warpgrind::core {

using Handle = uintptr_t;

// Launch attributes by their number in CUDA. They are only stored.
using Attributes = std::map<int, std::array<std::byte, 64>>;

// A subclass also has `noun`, and `bad_handle`: the code for a handle that names no such thing.
struct Resource {
  static constexpr Error bad_handle = Error::invalid_handle;

  virtual ~Resource() = default;
  virtual bool survives_reset() const { return false; }
  template <class Pointer>
  Pointer as() const {
    return reinterpret_cast<Pointer>(handle);
  }

  Context* context = nullptr;
  Handle handle = 0;
  int device = this_thread().device;
};

class Handles {
 public:
  explicit Handles(Context& context) : context_(context) {}

  template <class T>
  std::shared_ptr<T> create(Handle given_handle = 0) {
    auto resource = std::make_shared<T>();
    resource->handle = given_handle;
    add(resource);
    return resource;
  }

  // Null where the handle names no such thing.
  template <class T>
  std::shared_ptr<T> find(Handle handle) const {
    const auto found = live_.find(handle);
    return found != live_.end() ? std::dynamic_pointer_cast<T>(found->second) : nullptr;
  }

  // Fails the call instead.
  template <class T>
  std::shared_ptr<T> get(Call& call, Handle handle) const {
    auto resource = find<T>(handle);
    if (!resource) refuse(call, handle, T::noun, T::bad_handle);
    return resource;
  }
  template <class T>
  std::shared_ptr<T> get(Call& call, const void* handle) const {
    return get<T>(call, address_of(handle));
  }

  // Whether it is alive or not.
  bool has_given(Handle handle) const { return handle > before_first && handle <= last_; }

  void destroy(Call& call, const Resource& resource) { destroy(call, resource.handle); }
  void destroy_all_on(Call& call, int device);

 private:
  void add(const std::shared_ptr<Resource>& resource);
  void destroy(Call& call, uintptr_t handle);
  [[noreturn]] void refuse(Call& call, uintptr_t handle, std::string_view noun, Error code) const;

  static constexpr Handle before_first = 0x0C0D'0000'0000;

  Context& context_;
  Handle last_ = before_first;
  std::unordered_map<uintptr_t, std::shared_ptr<Resource>> live_;
  std::deque<std::pair<uintptr_t, HostStack>> destroyed_;  // The latest ones.
};

}  // namespace warpgrind::core
