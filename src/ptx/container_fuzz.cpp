// Whatever is found in any bytes lies within them.
#include <cstdlib>

#include "ptx/container.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto* start = reinterpret_cast<const char*>(data);
  for (const std::string_view text : warpgrind::ptx::read_container(std::as_bytes(std::span(data, size))).texts) {
    if (text.data() < start || text.data() + text.size() > start + size) std::abort();
  }
  return 0;
}
