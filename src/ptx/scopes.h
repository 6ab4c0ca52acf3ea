#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpgrind::ptx {

// The registers and variables in view at one point of a function's body. Names must outlive this object.
class Scopes {
 public:
  struct Meaning {
    bool is_register = false;
    uint32_t index = 0;          // In `Function::registers` or `Function::variables`.
    uint32_t vector_length = 1;  // A vector's elements are consecutive registers.
  };

  void open() { starts_.push_back(bindings_.size()); }
  void close();
  size_t depth() const { return starts_.size(); }

  void declare(std::string_view name, Meaning meaning) { bind(names_, name, meaning, 0); }
  // `%r<count>`: the names `%r0` and up, of which `first` is the first.
  void declare_range(std::string_view prefix, uint32_t count, Meaning first) { bind(ranges_, prefix, first, count); }

  std::optional<Meaning> find(std::string_view name) const;

 private:
  // To one past the index of the innermost binding, or 0.
  using Table = std::unordered_map<std::string_view, uint32_t>;

  struct Binding {
    Meaning meaning;
    uint32_t count = 0;
    uint32_t hidden = 0;  // The table's value before this binding.
    uint32_t* entry = nullptr;
  };

  void bind(Table& table, std::string_view name, Meaning meaning, uint32_t count);
  uint32_t find_range(std::string_view prefix, uint32_t number) const;

  Table names_;
  Table ranges_;
  std::vector<Binding> bindings_;
  std::vector<size_t> starts_;
};

}  // namespace warpgrind::ptx
