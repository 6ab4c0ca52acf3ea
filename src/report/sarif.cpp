#include "report/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "report/lessons.h"
#include "support/characters.h"
#include "support/digest.h"
#include "support/files.h"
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

// GitHub matches results with files by their paths from here.
std::filesystem::path repository_root() {
  const std::filesystem::path here = current_directory();
  for (std::filesystem::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (!real_path(folder / ".git").empty()) return folder;
  }
  // Where git is missing, a workflow's checkout is a plain folder.
  const std::string workspace = real_path(std::string(environment_value("GITHUB_WORKSPACE")));
  return !workspace.empty() && (here.string() + '/').starts_with(workspace + '/') ? workspace : here.string();
}

// Absolute where the file lies outside the repository.
std::string path_from_root(const std::string& file) {
  static const std::string root = repository_root() / "";
  std::string whole = (std::filesystem::path(current_directory()) / file).lexically_normal();
  for (const std::string& path : {whole, real_path(whole)}) {
    if (path.starts_with(root)) return path.substr(root.size());
  }
  return whole;
}

Json artifact_of(const std::string& file) { return {{"uri", uri_of(path_from_root(file))}}; }

// SARIF, "Messages with placeholders" and "Messages with embedded links": braces and `[text](target)` are markup.
Json message_of(std::string text) {
  text = replaced(replaced(std::move(text), "{", "{{"), "}", "}}");
  return {{"text", replaced(std::move(text), "](", "] (")}};
}

Json place_of(const Location& location, const std::string& message) {
  const uint32_t line = std::max(location.line, 1U);
  const uint32_t column = std::max(location.column, 1U);
  const size_t length = location.column != 0 ? location.length : characters_of(location.text).size();
  const Json region = {{"startLine", line}, {"startColumn", column}, {"endLine", line}, {"endColumn", column + length}};
  Json place = {{"physicalLocation", {{"artifactLocation", artifact_of(location.file)}, {"region", region}}}};
  if (!message.empty()) place["message"] = message_of(message);
  return place;
}

Json rule_of(Kind kind) {
  const Lesson lesson = lesson_on(kind);
  return {{"id", name_of(kind)},
          {"shortDescription", message_of(lesson.gist)},
          {"fullDescription", message_of(lesson.gist)},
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
    changes.push_back({{"artifactLocation", artifact_of(file)}, {"replacements", replacements}});
  return {{"description", message_of(finding.help.str())}, {"artifactChanges", changes}};
}

// GitHub refuses a result with no location. One with no line in the user's files stands at the top of what was run.
Location location_of(const Entry& entry, const Report& report) {
  if (const std::optional<Location> own = first_location_of(entry)) return *own;
  const std::vector<std::string> words = split_words(entry.command.empty() ? report.command : entry.command);
  return {.file = !words.empty() ? words[0] : entry.run.empty() ? "." : entry.run};
}

// Stays the same when lines move, and when sizes, threads or the wording change. `seen` tells equal lines apart.
std::string fingerprint_of(const Entry& entry, const Location& location, std::map<std::string, int>& seen) {
  std::string code = location.text;
  std::erase_if(code, [](unsigned char c) { return std::isspace(c) != 0; });
  const std::string key =
      digest(fmt::format("{}\n{}\n{}", name_of(entry.finding.kind), path_from_root(location.file), code));
  return fmt::format("{}:{}", key, ++seen[key]);
}

Json result_of(const Entry& entry, const Report& report, std::map<std::string, int>& fingerprints) {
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
  const Location location = location_of(entry, report);
  result["locations"].push_back(place_of(location, entry.spot.location ? finding.label.str() : ""));
  result["partialFingerprints"]["primaryLocationLineHash"] = fingerprint_of(entry, location, fingerprints);
  for (size_t i = 0; i < finding.related.size(); ++i) {
    if (!entry.related_spots[i].location) continue;
    Json place = place_of(*entry.related_spots[i].location, finding.related[i].message.str());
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
  std::map<std::string, int> fingerprints;
  for (const Entry& entry : report.entries) results.push_back(result_of(entry, report, fingerprints));
  const Outcome outcome = outcome_of(report);
  const auto was_interrupted = [](const GapEntry& gap) { return gap.reason == facts_of(GapReason::interrupted).name; };
  const bool is_successful = outcome != Outcome::not_checked && outcome != Outcome::incomplete &&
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
