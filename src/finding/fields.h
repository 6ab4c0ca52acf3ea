// The fields of a finding, listed once for nlohmann's library to write and read, as JSON or as CBOR.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

#include "finding/finding.h"
#include "finding/inquiry.h"

// As the library's own macro, but for any of its value types.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPGRIND_FIELDS(Type, ...)                                            \
  template <class Json>                                                        \
  void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  template <class Json>                                                        \
  void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace warpgrind {

// The report's own format has these five too, so their names are a promise to users.
WARPGRIND_FIELDS(Edit, from, to, file, line, column)
WARPGRIND_FIELDS(PictureSpan, begin, end, label)
WARPGRIND_FIELDS(BufferPicture, name, size, element_size, touched, unwritten)
WARPGRIND_FIELDS(PictureSide, who, what)
WARPGRIND_FIELDS(OrderPicture, first, second, since, missing)

WARPGRIND_FIELDS(Text::Mention, begin, size, related, before, after)
WARPGRIND_FIELDS(Frame, function, file, line, column, host_address, module)
WARPGRIND_FIELDS(Subject, space, name, action)
WARPGRIND_FIELDS(Related, message, stack, role, subject)
WARPGRIND_FIELDS(Proviso, restricted_parameters, declaration, kernel, register_limit, source)
WARPGRIND_FIELDS(Clue, sort, index, elements, is_thread_index, size_may_be_count, has_pitch, block_threads,
                 is_passed_twice)
WARPGRIND_FIELDS(Finding, kind, severity, message, label, stack, subject, related, notes, help, count, picture, proviso,
                 clue, edits)
WARPGRIND_FIELDS(Gap, reason, stack, count)

template <class Json>
void to_json(Json& json, const Picture& picture) {
  json = Json::object();
  if (picture.buffer) json["buffer"] = *picture.buffer;
  if (picture.order) json["order"] = *picture.order;
}
template <class Json>
void from_json(const Json& json, Picture& picture) {
  if (json.contains("buffer")) json["buffer"].get_to(picture.buffer.emplace());
  if (json.contains("order")) json["order"].get_to(picture.order.emplace());
}

// People read `ordered_json`, which gets only the words.
inline void to_json(nlohmann::ordered_json& json, const Text& text) { json = text.str(); }
inline void from_json(const nlohmann::ordered_json& json, Text& text) { text = json.get<std::string>(); }
inline void to_json(nlohmann::json& json, const Text& text) { json = {text.str(), text.mentions(), text.gist()}; }
inline void from_json(const nlohmann::json& json, Text& text) { text = {json.at(0), json.at(1), json.at(2)}; }

template <class Json>
void to_json(Json& json, Kind kind) {
  json = name_of(kind);
}
template <class Json>
void from_json(const Json& json, Kind& kind) {
  const auto name = json.template get<std::string>();
  if (!kind_named(name))
    throw std::runtime_error("it has findings of the kind `" + name + "`, which this version does not know");
  kind = *kind_named(name);
}

inline void from_json(const nlohmann::json& json, GapReason& reason) {
  if (json.get<size_t>() >= all_gaps().size()) throw std::runtime_error("it has an unknown gap");
  reason = all_gaps()[json.get<size_t>()].reason;
}

}  // namespace warpgrind
