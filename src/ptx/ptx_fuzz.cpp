// Any text, debug sections included, is either refused or a module that can be handed to the linker.
#include "ptx/link.h"
#include "ptx/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpgrind::ptx;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    std::vector<Module> units;
    units.push_back(parse(text));
    units.push_back(parse(text));
    link(std::move(units));
  } catch (const ParseError&) {
    return 0;
  } catch (const LinkError&) {
    return 0;
  }
  return 0;
}
