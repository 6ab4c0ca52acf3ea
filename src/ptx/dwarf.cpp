#include "ptx/dwarf.h"

#include <algorithm>
#include <unordered_map>

namespace warpgrind::ptx::dwarf {
namespace {

constexpr size_t address_size = 8;
// Far above what compilers write; they keep the work in proportion to the text where entries share a table or list.
constexpr size_t most_attributes = 64;
constexpr size_t longest_list = 4096;

// clang-format off
enum class Attribute : uint16_t {
  location = 0x02, name = 0x03, byte_size = 0x0b, low_pc = 0x11, high_pc = 0x12, upper_bound = 0x2f,
  abstract_origin = 0x31, count = 0x37, decl_file = 0x3a, decl_line = 0x3b, encoding = 0x3e, specification = 0x47,
  type = 0x49, ranges = 0x55, call_column = 0x57, call_file = 0x58, call_line = 0x59, linkage_name = 0x6e,
  mips_linkage_name = 0x2007,
};
enum class Form : uint8_t {
  addr = 0x01, block2 = 0x03, block4 = 0x04, data2 = 0x05, data4 = 0x06, data8 = 0x07, string = 0x08, block = 0x09,
  block1 = 0x0a, data1 = 0x0b, flag = 0x0c, sdata = 0x0d, strp = 0x0e, udata = 0x0f, ref_addr = 0x10, ref1 = 0x11,
  ref2 = 0x12, ref4 = 0x13, ref8 = 0x14, ref_udata = 0x15, sec_offset = 0x17, exprloc = 0x18, flag_present = 0x19,
};
enum class Operation : uint8_t { addr = 0x03, plus_uconst = 0x23, regx = 0x90 };
// clang-format on

// Reading past the end gives zeros and sets `failed`.
class Cursor {
 public:
  explicit Cursor(const Bytes& bytes)
      : section_(*bytes.section), at_(std::min(bytes.start, bytes.end)), end_(bytes.end) {}
  Cursor(const Section& section, uint64_t start) : Cursor({&section, start, section.bytes.size()}) {}

  uint64_t offset() const { return at_; }
  bool done() const { return at_ == end_; }
  bool failed() const { return failed_; }
  void fail() {
    failed_ = true;
    at_ = end_;
  }

  Bytes block(uint64_t size) {
    if (size > end_ - at_) fail();
    const uint64_t start = at_;
    if (!failed_) at_ += size;
    return {&section_, start, at_};
  }

  uint64_t fixed(size_t size) {
    const Bytes bytes = block(size);
    uint64_t value = 0;
    for (uint64_t at = bytes.end; at != bytes.start; --at)
      value = (value << 8) | static_cast<uint8_t>(section_.bytes[at - 1]);
    return value;
  }

  uint64_t leb128() {
    uint64_t value = 0;
    for (uint64_t shift = 0;; shift += 7) {
      const uint64_t byte = fixed(1);
      if (shift < 64) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }

  std::string_view string() {
    const std::string_view rest = std::string_view(section_.bytes).substr(at_, end_ - at_);
    const std::string_view text = rest.substr(0, rest.find('\0'));
    block(text.size() + 1);
    return text;
  }

  // The name that the next `size` bytes were written as.
  std::string_view name(size_t size) { return section_.name_at(block(size).start); }

  // An offset into `target`, written as a number, as the section's name plus a number, or as a label in it.
  uint64_t offset_into(const Section& target, size_t size) {
    const auto label = target.labels.empty() ? target.labels.end() : target.labels.find(section_.name_at(at_));
    return fixed(size) + (label == target.labels.end() ? 0 : label->second);
  }

 private:
  const Section& section_;
  uint64_t at_;
  uint64_t end_;
  bool failed_ = false;
};

struct Abbreviation {
  Tag tag{};
  bool has_children = false;
  std::vector<std::pair<Attribute, Form>> attributes;
};
using Abbreviations = std::unordered_map<uint64_t, Abbreviation>;

Abbreviations read_abbreviations(Cursor cursor) {
  Abbreviations table;
  while (const uint64_t code = cursor.leb128()) {
    Abbreviation abbreviation{static_cast<Tag>(cursor.leb128()), cursor.fixed(1) != 0};
    while (const uint64_t attribute = cursor.leb128()) {
      if (abbreviation.attributes.size() == most_attributes) return table;
      abbreviation.attributes.emplace_back(static_cast<Attribute>(attribute), static_cast<Form>(cursor.leb128()));
    }
    cursor.leb128();
    table[code] = std::move(abbreviation);
  }
  return table;
}

struct Value {
  uint64_t number = 0;
  std::string_view text;
  Bytes block;
};

class UnitReader {
 public:
  UnitReader(const DebugText& text, Cursor& cursor)
      : text_(text),
        strings_(text.section(".debug_str")),
        locations_(text.section(".debug_loc")),
        cursor_(cursor),
        start_(cursor.offset()) {}

  void read(std::vector<Entry>& entries) {
    cursor_.fixed(4);
    version_ = cursor_.fixed(2);
    if (version_ < 2 || version_ > 4) cursor_.fail();
    const Section& section = text_.section(".debug_abbrev");
    const Abbreviations abbreviations = read_abbreviations({section, cursor_.offset_into(section, 4)});
    if (cursor_.fixed(1) != address_size) cursor_.fail();
    uint32_t depth = 0;
    do {
      Entry entry{.offset = cursor_.offset(), .depth = depth};
      const uint64_t code = cursor_.leb128();
      if (code == 0 && depth > 0) {
        --depth;
      } else if (const auto found = abbreviations.find(code); found != abbreviations.end()) {
        entry.tag = found->second.tag;
        for (const auto& [attribute, form] : found->second.attributes)
          assign(entry, attribute, read_value(attribute, form));
        if (!cursor_.failed()) entries.push_back(entry);
        if (found->second.has_children) ++depth;
      } else {
        cursor_.fail();
      }
    } while (depth > 0 && !cursor_.done());
  }

 private:
  Value read_value(Attribute attribute, Form form) {
    switch (form) {
      case Form::addr: return {.text = cursor_.name(address_size)};
      case Form::string: return {.text = cursor_.string()};
      case Form::strp: return {.text = Cursor(strings_, cursor_.offset_into(strings_, 4)).string()};
      case Form::block1: return {.block = cursor_.block(cursor_.fixed(1))};
      case Form::block2: return {.block = cursor_.block(cursor_.fixed(2))};
      case Form::block4: return {.block = cursor_.block(cursor_.fixed(4))};
      case Form::block:
      case Form::exprloc: return {.block = cursor_.block(cursor_.leb128())};
      case Form::flag_present: return {1};
      case Form::flag:
      case Form::data1: return {cursor_.fixed(1)};
      case Form::data2: return {cursor_.fixed(2)};
      case Form::sec_offset:
      case Form::data4:
        return {attribute == Attribute::location ? cursor_.offset_into(locations_, 4) : cursor_.fixed(4)};
      case Form::data8: return {cursor_.fixed(8)};
      case Form::sdata:
      case Form::udata: return {cursor_.leb128()};
      case Form::ref_addr: return {cursor_.fixed(version_ == 2 ? address_size : 4)};
      case Form::ref1: return {start_ + cursor_.fixed(1)};
      case Form::ref2: return {start_ + cursor_.fixed(2)};
      case Form::ref4: return {start_ + cursor_.fixed(4)};
      case Form::ref8: return {start_ + cursor_.fixed(8)};
      case Form::ref_udata: return {start_ + cursor_.leb128()};
    }
    cursor_.fail();
    return {};
  }

  static void assign(Entry& entry, Attribute attribute, const Value& value) {
    const auto small = static_cast<uint32_t>(value.number);
    switch (attribute) {
      case Attribute::name: entry.name = value.text; break;
      case Attribute::linkage_name:
      case Attribute::mips_linkage_name: entry.linkage_name = value.text; break;
      case Attribute::type: entry.type = value.number; break;
      case Attribute::encoding: entry.encoding = small; break;
      case Attribute::specification:
      case Attribute::abstract_origin: entry.origin = value.number; break;
      case Attribute::byte_size:
      case Attribute::count: entry.size = value.number; break;
      case Attribute::upper_bound: entry.size = value.number + 1; break;
      case Attribute::decl_file:
      case Attribute::call_file: entry.position.file = small; break;
      case Attribute::decl_line:
      case Attribute::call_line: entry.position.line = small; break;
      case Attribute::call_column: entry.position.column = small; break;
      case Attribute::low_pc: entry.range.from = value.text; break;
      case Attribute::high_pc: entry.range.to = value.text; break;
      case Attribute::ranges: entry.range_list = value.number; break;
      case Attribute::location:
        entry.location = value.block;
        if (value.block.section == nullptr) entry.location_list = value.number;
        break;
    }
  }

  const DebugText& text_;
  const Section& strings_;
  const Section& locations_;
  Cursor& cursor_;
  uint64_t start_;
  uint64_t version_ = 0;
};

// Adds nothing for an expression that does more, such as one that follows a pointer to reach the variable.
void add_home(const Bytes& expression, std::vector<Home>& homes) {
  Cursor cursor(expression);
  Home home;
  const auto operation = static_cast<Operation>(cursor.fixed(1));
  if (operation == Operation::regx) {
    // The register's number spells its name, first character highest.
    for (uint64_t name = cursor.leb128(); name != 0; name >>= 8)
      home.register_name.insert(0, 1, static_cast<char>(name));
  } else if (operation == Operation::addr) {
    home.variable = cursor.name(address_size);
    if (!cursor.done()) {
      if (static_cast<Operation>(cursor.fixed(1)) != Operation::plus_uconst) return;
      home.offset = cursor.leb128();
    }
  } else {
    return;
  }
  if (cursor.done() && !cursor.failed()) homes.push_back(std::move(home));
}

// Both kinds of list end with a pair of zeros, which have no names.
std::optional<Range> read_range(Cursor& list) {
  const Range range{list.name(address_size), list.name(address_size)};
  if (range.from.empty()) return std::nullopt;
  return range;
}

}  // namespace

Entries::Entries(const DebugText& text) : text_(text) {
  constexpr size_t most_units = 64;
  Cursor cursor(text.section(".debug_info"), 0);
  for (size_t unit = 0; unit < most_units && !cursor.done(); ++unit) UnitReader(text, cursor).read(entries_);
}

const Entry* Entries::at(uint64_t offset) const {
  if (offset == 0) return nullptr;
  const auto found = std::ranges::lower_bound(entries_, offset, {}, &Entry::offset);
  return found != entries_.end() && found->offset == offset ? &*found : nullptr;
}

std::vector<Range> Entries::ranges_of(const Entry& entry) const {
  if (!entry.range_list) return {entry.range};
  std::vector<Range> ranges;
  Cursor list(text_.section(".debug_ranges"), *entry.range_list);
  while (ranges.size() < longest_list) {
    const std::optional<Range> range = read_range(list);
    if (!range) break;
    ranges.push_back(*range);
  }
  return ranges;
}

std::vector<Home> Entries::homes_of(const Entry& entry) const {
  std::vector<Home> homes;
  if (entry.location.section != nullptr) add_home(entry.location, homes);
  if (entry.location_list) {
    Cursor list(text_.section(".debug_loc"), *entry.location_list);
    for (size_t i = 0; i < longest_list && read_range(list); ++i) add_home(list.block(list.fixed(2)), homes);
  }
  return homes;
}

}  // namespace warpgrind::ptx::dwarf
