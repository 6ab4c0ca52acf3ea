// Any text is either refused or a report that every format can render, with no escape sequence left in the terminal's.
#include <cstdlib>
#include <stdexcept>

#include "report/html/page.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/sarif.h"
#include "report/terminal.h"
#include "support/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpgrind;
  Report merged;
  try {
    merge_into(merged, "run", parse_json({reinterpret_cast<const char*>(data), size}));
  } catch (const std::runtime_error&) {
    return 0;
  }
  if (outcome_of(parse_json(render_json(merged))) != outcome_of(merged)) std::abort();
  for (const std::string& text : {render_terminal(merged, {}), render_junit(merged), render_sarif(merged)}) {
    if (contains(text, "\x1b")) std::abort();
  }
  render_html(merged);
  return 0;
}
