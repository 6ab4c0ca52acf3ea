// Reads the DWARF (versions 2 to 4) that a module holds as text. No library can: its addresses are PTX names.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/debug_text.h"

namespace warpgrind::ptx::dwarf {

enum class Tag : uint16_t {
  array_type = 0x01,
  formal_parameter = 0x05,
  member = 0x0d,
  pointer_type = 0x0f,
  reference_type = 0x10,
  inlined_subroutine = 0x1d,
  subrange_type = 0x21,
  subprogram = 0x2e,
  variable = 0x34,
  rvalue_reference_type = 0x42,
};

// A run of bytes in a section.
struct Bytes {
  const Section* section = nullptr;
  uint64_t start = 0;
  uint64_t end = 0;
};

// The instructions from one label up to another.
struct Range {
  std::string_view from;
  std::string_view to;
};

// A debugging information entry, with the attributes that we use. References are offsets in `.debug_info`, or 0.
struct Entry {
  uint64_t offset = 0;
  Tag tag{};
  uint32_t depth = 0;  // An entry's children follow it, one deeper.
  std::string_view name;
  std::string_view linkage_name;
  uint64_t type = 0;
  uint64_t origin = 0;           // The entry that this one is an instance or the definition of.
  uint32_t encoding = 0;         // Of a base type.
  std::optional<uint64_t> size;  // A type's bytes, or a subrange's elements.
  Position position;             // Of the declaration, or of an inlined call.
  Range range;
  std::optional<uint64_t> range_list;
  Bytes location;
  std::optional<uint64_t> location_list;
};

// Where a variable lives: in a register, or at an offset from a PTX variable.
struct Home {
  std::string register_name;
  std::string_view variable;
  uint64_t offset = 0;
};

class Entries {
 public:
  // Keeps what comes before any damage.
  explicit Entries(const DebugText& text);

  const std::vector<Entry>& all() const { return entries_; }
  const Entry* at(uint64_t offset) const;
  std::vector<Range> ranges_of(const Entry& entry) const;
  std::vector<Home> homes_of(const Entry& entry) const;

 private:
  const DebugText& text_;
  std::vector<Entry> entries_;
};

}  // namespace warpgrind::ptx::dwarf
