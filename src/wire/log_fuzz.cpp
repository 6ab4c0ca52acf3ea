// Any bytes can be read as a stream or as settings, and what is read can be written and read again.
#include <cstdlib>

#include "wire/wire.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpgrind;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  static const Tally tally;
  for (const Finding& finding :
       read_stream(std::string(reinterpret_cast<const char*>(&tally), sizeof tally) + bytes).findings) {
    if (std::get<Finding>(decode_record(encode(finding)).value()) != finding) std::abort();
  }
  const std::optional<Settings> settings = decode_settings(bytes);
  if (settings && decode_settings(encode_settings(*settings)) != settings) std::abort();
  return 0;
}
