#include "report/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "report/lessons.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

using Json = nlohmann::ordered_json;

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    uri += std::isalnum(byte) != 0 || contains("/-._~", {&c, 1}) ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// SARIF, "Messages with placeholders" and "Messages with embedded links": braces and `[text](target)` are markup.
Json message_of(std::string text) {
  text = replaced(replaced(std::move(text), "{", "{{"), "}", "}}");
  return {{"text", replaced(std::move(text), "](", "] (")}};
}

Json place_of(const Location& location, const std::string& message) {
  Json region = {{"startLine", std::max(location.line, 1U)}};
  if (location.column != 0) {
    region["startColumn"] = location.column;
    region["endColumn"] = location.column + location.length;
  }
  Json place = {{"physicalLocation", {{"artifactLocation", {{"uri", uri_of(location.file)}}}, {"region", region}}}};
  if (!message.empty()) place["message"] = message_of(message);
  return place;
}

Json rule_of(Kind kind) {
  const Lesson lesson = lesson_on(kind);
  return {{"id", name_of(kind)},
          {"shortDescription", message_of(lesson.gist)},
          {"help", message_of(lesson.text)},
          {"defaultConfiguration", {{"level", name_of(usual_severity(kind))}}}};
}

Json fix_of(const Finding& finding) {
  std::map<std::string, Json> by_file;
  for (const Edit& edit : finding.edits) {
    const Json region = {{"startLine", edit.line},
                         {"startColumn", edit.column},
                         {"endColumn", edit.column + characters_of(edit.from).size()}};
    by_file[edit.file].push_back({{"deletedRegion", region}, {"insertedContent", {{"text", edit.to}}}});
  }
  Json changes = Json::array();
  for (const auto& [file, replacements] : by_file)
    changes.push_back({{"artifactLocation", {{"uri", uri_of(file)}}}, {"replacements", replacements}});
  return {{"description", message_of(finding.help.str())}, {"artifactChanges", changes}};
}

Json result_of(const Entry& entry) {
  const Finding& finding = entry.finding;
  std::string text = finding.message.str();
  for (const Text& note : finding.notes) text += "\nnote: " + note.str();
  if (!finding.help.empty()) text += "\nhelp: " + finding.help.str();
  Json result = {{"ruleId", name_of(finding.kind)},
                 {"ruleIndex", static_cast<int>(finding.kind)},
                 {"level", name_of(finding.severity)},
                 {"message", message_of(text)},
                 {"occurrenceCount", std::max<uint64_t>(finding.count, 1)},
                 {"properties", {{"command", entry.command}, {"kernel", entry.kernel}, {"run", entry.run}}}};
  if (entry.spot.location) result["locations"].push_back(place_of(*entry.spot.location, finding.label.str()));
  for (size_t i = 0; i < finding.related.size(); ++i) {
    if (!entry.related_spots[i].location) continue;
    Json place = place_of(*entry.related_spots[i].location, finding.related[i].message.str());
    // Code scanning services drop a result that has no location.
    if (!result.contains("locations")) result["locations"].push_back(place);
    place["id"] = i;
    result["relatedLocations"].push_back(std::move(place));
  }
  if (!finding.edits.empty()) result["fixes"].push_back(fix_of(finding));
  Json frames = Json::array();
  for (const Frame& frame : entry.spot.callers) {
    frames.push_back({{"location", place_of({.file = frame.file, .line = frame.line}, frame.function)}});
  }
  if (frames.size() > 1) result["stacks"].push_back({{"frames", frames}});
  return result;
}

}  // namespace

std::string render_sarif(const Report& report) {
  Json rules = Json::array();
  for (const Kind kind : all_kinds()) rules.push_back(rule_of(kind));
  Json results = Json::array();
  for (const Entry& entry : report.entries) results.push_back(result_of(entry));
  const Outcome outcome = outcome_of(report);
  const auto was_interrupted = [](const GapEntry& gap) { return gap.reason == facts_of(GapReason::interrupted).name; };
  const bool is_successful = outcome <= Outcome::errors && outcome != Outcome::incomplete &&
                             std::ranges::none_of(report.gaps, was_interrupted);
  Json invocation = {{"commandLine", report.command}, {"executionSuccessful", is_successful}};
  for (const GapEntry& gap : report.gaps) {
    const GapFacts* facts = gap_named(gap.reason);
    invocation["toolExecutionNotifications"].push_back(
        {{"level", is_ending(gap) ? "error" : "note"},
         {"message", message_of(facts != nullptr ? std::string(facts->description) : gap.reason)}});
  }
  for (const std::string& failure : report.failures) {
    invocation["toolExecutionNotifications"].push_back({{"level", "error"}, {"message", message_of(failure)}});
  }
  const Json run = {{"tool", {{"driver", {{"name", "warpgrind"}, {"version", tool_version()}, {"rules", rules}}}}},
                    {"invocations", Json::array({invocation})},
                    {"columnKind", "unicodeCodePoints"},
                    {"results", results}};
  const Json log = {
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", Json::array({run})}};
  return log.dump(1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace warpgrind
