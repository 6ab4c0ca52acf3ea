#include "ptx/dwarf_variables.h"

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

// Looks through typedefs, qualifiers and arrays for the innermost element.
void measure(const dwarf::Entries& entries, const Entry* type, SourceVariable& variable) {
  for (uint32_t step = 0; type != nullptr && step < limits::nesting; ++step, type = entries.at(type->type)) {
    if (type->tag == Tag::array_type) {
      add_dimensions(entries, *type, variable.dimensions);
    } else if (is_pointer(type->tag) || type->size) {
      variable.element_size = type->size.value_or(sizeof(uint64_t));
      break;
    }
  }
  variable.size = variable.element_size;
  for (const uint64_t count : variable.dimensions) {
    if (__builtin_mul_overflow(variable.size, count, &variable.size)) variable.size = 0;
  }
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
