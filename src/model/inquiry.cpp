#include "model/inquiry.h"

#include "support/code_text.h"

namespace warpgrind {

void Deeds::add(Deed deed, size_t at_each_end) {
  if (first.size() < at_each_end) return first.push_back(std::move(deed));
  last.push_back(std::move(deed));
  if (last.size() <= at_each_end) return;
  last.pop_front();
  ++left_out;
}

std::vector<ElementLog>& Inquiry::logs_of(const MemoryObject& object, ElementType type) {
  std::vector<ElementLog>& logs = elements[{object.source.name, object.allocated_at}];
  logs.resize(questions.watches.size());
  for (ElementLog& log : logs) {
    if (object.element().size != 0) log.type = object.element();
    if (log.type.size == 0) log.type = type;
    if (!log.object || log.object->base != object.base || log.object->element() != object.element())
      log.object = std::make_shared<const MemoryObject>(object);
  }
  return logs;
}

std::optional<uint64_t> offset_of(const WatchedElement& element, const MemoryObject& object, uint64_t element_size) {
  const ptx::SourceVariable& source = object.source;
  if (!source.name.empty() && unqualified(source.name) != unqualified(element.name)) return std::nullopt;
  const size_t given = element.indices.size();
  if (element_size == 0 || (given > 1 && given != source.dimensions.size())) return std::nullopt;
  const uint64_t count = object.size / element_size;
  uint64_t index = 0;
  for (size_t i = 0; i < given; ++i) {
    if (element.indices[i] >= (i == 0 ? count : source.dimensions[i])) return std::nullopt;
    index = (index * (i == 0 ? 0 : source.dimensions[i])) + element.indices[i];
  }
  return index < count ? std::optional(index * element_size) : std::nullopt;
}

bool is_traced(const TracedThread& thread, const Kernel& kernel) {
  const std::string plain = plain_function_name(kernel.name);
  return thread.kernel == "*" || thread.kernel == kernel.name || thread.kernel == plain ||
         thread.kernel == unqualified(plain);
}

}  // namespace warpgrind
