#include "ptx/dwarf_variables.h"

#include <array>
#include <set>
#include <span>
#include "ptx/limits.h"
#include "ptx/source_name.h"

namespace warpgrind::ptx {
namespace {

using dwarf::Entry;
using dwarf::Tag;

bool is_pointer(Tag tag) {
  return tag == Tag::pointer_type || tag == Tag::reference_type || tag == Tag::rvalue_reference_type;
}

void add_dimensions(const dwarf::Entries& entries, const Entry& array, std::vector<uint64_t>& dimensions) {
  const Entry* end = entries.all().data() + entries.all().size();
  for (const Entry* child = &array + 1; child != end && child->tag == Tag::subrange_type; ++child) {
    if (dimensions.size() == limits::nesting) return;
    const uint64_t count = child->size.value_or(0);
    dimensions.push_back(count <= limits::variable_size ? count : 0);
  }
}

// DWARF, "Base Type Encodings".
ElementType::Class sort_of(const Entry& type) {
  using enum ElementType::Class;
  if (is_pointer(type.tag)) return pointer;
  if (type.name == "__half") return floating;
  if (type.name == "__nv_bfloat16") return brain_float;
  constexpr std::array by_encoding = {other,          other,          boolean,          other,           floating,
                                      signed_integer, signed_integer, unsigned_integer, unsigned_integer};
  return type.encoding < by_encoding.size() ? by_encoding[type.encoding] : other;
}

// Looks through typedefs, qualifiers and arrays. Null for `void`.
const Entry* innermost_element(const dwarf::Entries& entries, const Entry* type, std::vector<uint64_t>& dimensions) {
  for (uint32_t step = 0; type != nullptr && step < limits::nesting; ++step, type = entries.at(type->type)) {
    if (type->tag == Tag::array_type) {
      add_dimensions(entries, *type, dimensions);
    } else if (is_pointer(type->tag) || type->size) {
      return type;
    }
  }
  return nullptr;
}

ElementType type_of(const dwarf::Entries& entries, const Entry& type) {
  constexpr size_t most_entries = 64;
  ElementType whole{sort_of(type), static_cast<uint32_t>(type.size.value_or(sizeof(uint64_t)))};
  const auto following = std::span(&type + 1, entries.all().data() + entries.all().size());
  std::set<ElementType> members;
  for (const Entry& child :
       following.first(whole.sort == ElementType::Class::other ? std::min(following.size(), most_entries) : 0)) {
    if (child.depth <= type.depth) break;
    std::vector<uint64_t> rows;
    const bool is_member = child.tag == Tag::member && child.depth == type.depth + 1;
    if (const Entry* member = is_member ? innermost_element(entries, entries.at(child.type), rows) : nullptr)
      members.insert({sort_of(*member), static_cast<uint32_t>(member->size.value_or(sizeof(uint64_t)))});
  }
  if (members.size() != 1 || members.begin()->sort == ElementType::Class::other ||
      members.begin()->size > sizeof(uint64_t))
    return whole;
  return {whole.sort, whole.size, members.begin()->sort, static_cast<uint8_t>(members.begin()->size)};
}

void measure(const dwarf::Entries& entries, const Entry* type, SourceVariable& variable) {
  const Entry* element = innermost_element(entries, type, variable.dimensions);
  if (element == nullptr) return;
  variable.size = variable.element_size = element->size.value_or(sizeof(uint64_t));
  variable.type = type_of(entries, *element);
  for (const uint64_t count : variable.dimensions) {
    if (__builtin_mul_overflow(variable.size, count, &variable.size)) variable.size = 0;
  }
  std::vector<uint64_t> rows;
  if (const Entry* target =
          is_pointer(element->tag) ? innermost_element(entries, entries.at(element->type), rows) : nullptr)
    variable.pointee = type_of(entries, *target);
}

}  // namespace

std::optional<SourceVariable> describe_variable(const DebugText& text, const dwarf::Entries& entries,
                                                const Entry& entry) {
  const Entry* declaration = &entry;
  if (entry.name.empty()) declaration = entries.at(entry.origin);
  if (declaration == nullptr || declaration->name.empty()) return std::nullopt;
  SourceVariable variable{
      .name = variable_source_name(declaration->name),
      .file = text.file(declaration->position.file),
      .line = declaration->position.line,
  };
  measure(entries, entries.at(entry.type != 0 ? entry.type : declaration->type), variable);
  return variable;
}

}  // namespace warpgrind::ptx
