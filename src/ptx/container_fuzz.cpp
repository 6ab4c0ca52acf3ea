// Any bytes give one text or a reason for none, and a text splits into units with nothing lost.
#include <cstdlib>

#include "ptx/container.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace ptx = warpgrind::ptx;
  const ptx::EmbeddedPtx found = ptx::read_container(std::as_bytes(std::span(data, size)));
  if (found.texts.size() != (found.status == ptx::EmbeddedPtx::Status::found ? 1U : 0U)) std::abort();
  for (const std::string& text : found.texts) {
    std::string joined;
    for (const std::string_view unit : ptx::units_of(text)) joined += unit;
    if (joined != text) std::abort();
  }
  return 0;
}
