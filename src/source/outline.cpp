#include "source/outline.h"

#include "finding/fields.h"

namespace warpgrind::source {

WARPGRIND_FIELDS(Symbol, role, name, place, end_line, end_column)

std::string encode_outline(const Outline& outline) {
  std::string bytes;
  nlohmann::json::to_cbor(outline, bytes);
  return bytes;
}

Outline decode_outline(std::string_view bytes) {
  const auto json = nlohmann::json::from_cbor(bytes, true, false);
  return json.is_discarded() ? Outline() : json.get<Outline>();
}

}  // namespace warpgrind::source
