#include "report/html/markup.h"

#include "support/text.h"

namespace warpgrind::html {

std::string prose(std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, '`');
  // The linker quotes `like this'.
  if (pieces.size() % 2 == 0) return escaped(text);
  std::string html;
  for (size_t i = 0; i < pieces.size(); ++i) {
    html += i % 2 == 0 ? escaped(pieces[i]) : "<code>" + escaped(pieces[i]) + "</code>";
  }
  return html;
}

}  // namespace warpgrind::html
