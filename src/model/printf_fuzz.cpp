// Any format, with any arguments, gives a bounded text.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "model/printf_format.h"

namespace warpgrind {
namespace {

class Arguments final : public PrintfMemory {
 public:
  explicit Arguments(std::string_view bytes) : bytes_(bytes) {}

  std::optional<uint64_t> argument(uint32_t offset, uint32_t size) override {
    if (offset + size > bytes_.size()) return std::nullopt;
    uint64_t value = 0;
    std::memcpy(&value, bytes_.data() + offset, size);
    return value;
  }
  std::string text(Address /*address*/, size_t max_length) override {
    return std::string(bytes_.substr(0, max_length));
  }

 private:
  std::string_view bytes_;
};

}  // namespace
}  // namespace warpgrind

// The format ends at the first zero byte, and the arguments follow it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpgrind;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view format = input.substr(0, input.find('\0'));
  Arguments arguments(input.substr(std::min(format.size() + 1, size)));
  if (format_printf(format, std::nullopt, arguments).text.size() > (8U << 20)) std::abort();
  return 0;
}
