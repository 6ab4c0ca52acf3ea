#include "finding/finding.h"

namespace warpgrind {

uint64_t Finding::identity() const {
  const uint64_t sort = (static_cast<uint64_t>(proviso.source) << 16) | (static_cast<uint64_t>(kind) << 8) |
                        static_cast<uint64_t>(severity);
  return join_gists(sort, message.gist());
}

void Finding::name_buffers(const std::function<std::string(uint32_t related)>& name_at) {
  std::vector<Text*> texts = {&message, &label, &help, &subject.name};
  for (Related& place : related) texts.insert(texts.end(), {&place.message, &place.subject.name});
  for (Text& note : notes) texts.push_back(&note);
  if (picture.buffer) texts.push_back(&picture.buffer->name);
  if (picture.order) texts.insert(texts.end(), {&picture.order->first.what, &picture.order->second.what});
  for (Text* text : texts) text->name_buffers(name_at);
}

}  // namespace warpgrind
