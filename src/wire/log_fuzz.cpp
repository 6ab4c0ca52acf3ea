// Any bytes can be read as a log or as settings, and what is read can be written and read again.
#include <cstdlib>

#include "wire/wire.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpgrind;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  static const LogHeader header;
  for (const Finding& finding :
       read_log(std::string(reinterpret_cast<const char*>(&header), sizeof header) + bytes).findings) {
    const std::string again = encode(finding);
    std::string_view rest = again;
    if (std::get<Finding>(take_record(rest).value()) != finding) std::abort();
  }
  const std::optional<Settings> settings = decode_settings(bytes);
  if (settings && decode_settings(encode_settings(*settings)) != settings) std::abort();
  return 0;
}
