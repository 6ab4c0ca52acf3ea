#include "finding/finding.h"

namespace warpgrind {

// Neither delimiter is a byte of any UTF-8 text.
std::string buffer_name_marker(size_t related_index) { return '\xFE' + std::to_string(related_index) + '\xFF'; }

std::vector<std::string*> texts_of(Finding& finding) {
  std::vector<std::string*> texts = {&finding.message, &finding.label, &finding.help};
  for (Related& related : finding.related) texts.push_back(&related.message);
  for (std::string& note : finding.notes) texts.push_back(&note);
  if (auto& buffer = finding.picture.buffer) texts.push_back(&buffer->name);
  if (auto& order = finding.picture.order) texts.insert(texts.end(), {&order->first.what, &order->second.what});
  return texts;
}

}  // namespace warpgrind
