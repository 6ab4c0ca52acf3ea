// Any text is either refused or usable as suppressions, and any name can be suppressed by the file written for it.
#include <cstdlib>
#include <stdexcept>

#include "report/suppressions.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpgrind;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::string name = text.substr(0, std::min<size_t>(text.find('\0'), 64));
  const Stack stack = {{name, name, 1}};
  const Report original{.entries = {{.finding = {.kind = Kind::leak, .message = text, .stack = stack},
                                     .spot = {.callers = stack},
                                     .kernel = name}}};
  Report report = original;
  suppress(report, parse_suppressions(render_suppressions(report), "generated"));
  if (report.suppressed != 1) std::abort();
  try {
    report = original;
    suppress(report, parse_suppressions(text, "given"));
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
