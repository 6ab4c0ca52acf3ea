// CUDA Programming Guide, "Formatted Output".
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/faults.h"
#include "model/launch.h"

namespace warpgrind {

// One value that a call of `printf` passes, as far as the code shows it.
struct PrintfArgument {
  enum class Class : uint8_t { integer, floating, unknown };

  uint32_t offset = 0;
  uint32_t size = 0;
  Class type = Class::unknown;
};

class PrintfMemory {
 public:
  virtual ~PrintfMemory() = default;
  // From the call's argument buffer; nothing where it ends earlier.
  virtual std::optional<uint64_t> argument(uint32_t offset, uint32_t size) = 0;
  virtual std::string text(Address address, size_t max_length) = 0;
};

struct Printed {
  std::string text;
  uint32_t arguments = 0;
  std::optional<BadPrintf> problem;  // The first.
};

// `passed` is what the call is known to pass, if it is known.
Printed format_printf(std::string_view format, std::optional<std::span<const PrintfArgument>> passed,
                      PrintfMemory& memory);

// The line that a failed `assert` writes to stderr.
std::string failed_assertion_text(const Launch& launch, const Threads& thread, std::string_view condition,
                                  std::string_view file, uint64_t line, std::string_view function);

}  // namespace warpgrind
