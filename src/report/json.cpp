#include "report/json.h"

#include <stdexcept>

#include "finding/profile_fields.h"

namespace warpgrind {
namespace {

using Json = nlohmann::ordered_json;
using Strings = std::vector<std::string>;
constexpr int format_version = 1;

Json write(std::optional<int> status) { return status ? Json(*status) : Json(); }

Json write(const std::optional<Location>& location) {
  if (!location) return nullptr;
  return {{"file", location->file},
          {"line", location->line},
          {"column", location->column},
          {"length", location->length},
          {"text", location->text}};
}

// The user's own frames are those of `spot`, in the same order.
Json write(const Stack& stack, const Spot& spot) {
  Json frames = Json::array();
  auto own = spot.callers.begin();
  for (const Frame& frame : stack) {
    const bool is_users = own != spot.callers.end() && *own == frame;
    if (is_users) ++own;
    frames.push_back({{"function", frame.function},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"column", frame.column},
                      {"library", !is_users}});
  }
  return frames;
}

Json write(const Entry& entry) {
  const Finding& finding = entry.finding;
  Json related = Json::array();
  for (size_t i = 0; i < finding.related.size(); ++i) {
    related.push_back({{"message", finding.related[i].message},
                       {"location", write(entry.related_spots[i].location)},
                       {"stack", write(finding.related[i].stack, entry.related_spots[i])}});
  }
  Json json = {{"kind", name_of(finding.kind)},
               {"severity", name_of(finding.severity)},
               {"message", finding.message},
               {"label", finding.label},
               {"help", finding.help},
               {"notes", finding.notes},
               {"count", finding.count},
               {"kernel", entry.kernel},
               {"command", entry.command},
               {"location", write(entry.spot.location)},
               {"stack", write(finding.stack, entry.spot)},
               {"related", related}};
  if (finding.picture != Picture()) json["picture"] = finding.picture;
  if (!finding.edits.empty()) json["fixes"] = finding.edits;
  if (!entry.run.empty()) json["run"] = entry.run;
  return json;
}

Json write(const Watch& watch) {
  Json events = Json::array();
  for (const Event& event : watch.events) {
    const auto in_kernel = [&](const auto& value) { return event.kernel.empty() ? Json() : Json(value); };
    events.push_back({{"action", event.action},
                      {"name", event.name},
                      {"value", event.value},
                      {"location", write(event.location)},
                      {"kernel", event.kernel},
                      {"call", event.call},
                      {"launch", in_kernel(event.launch)},
                      {"block", in_kernel(event.block)},
                      {"thread", in_kernel(event.thread)},
                      {"left_out_before", event.left_out_before}});
  }
  Json json = {
      {"name", watch.name}, {"trace", watch.is_trace}, {"more_sources", watch.has_more_sources}, {"events", events}};
  if (!watch.run.empty()) json["run"] = watch.run;
  return json;
}

Json write(const GapEntry& gap) {
  Json json = {{"reason", gap.reason}, {"count", gap.count}, {"location", write(gap.location)}};
  if (!gap.run.empty()) json["run"] = gap.run;
  return json;
}

std::optional<Location> read_location(const Json& json) {
  const Json location = json.value("location", Json());
  if (location.is_null()) return std::nullopt;
  return Location{location.at("file"), location.at("line"), location.value("column", 0U), location.value("length", 0U),
                  location.value("text", "")};
}

Spot read_spot(const Json& json, Stack& stack) {
  Spot spot{read_location(json)};
  for (const Json& frame : json.value("stack", Json::array())) {
    stack.push_back(
        {frame.value("function", ""), frame.value("file", ""), frame.value("line", 0U), frame.value("column", 0U)});
    if (!frame.value("library", false)) spot.callers.push_back(stack.back());
  }
  return spot;
}

Entry read_entry(const Json& json) {
  Entry entry{.finding = {.kind = json.at("kind"),
                          .severity = json.at("severity") == "warning" ? Severity::warning : Severity::error,
                          .message = json.at("message").get<Text>(),
                          .label = json.value("label", ""),
                          .notes = json.value("notes", std::vector<Text>()),
                          .help = json.value("help", ""),
                          .count = json.value("count", uint64_t{1}),
                          .picture = json.value("picture", Picture()),
                          .edits = json.value("fixes", std::vector<Edit>())},
              .kernel = json.value("kernel", ""),
              .command = json.value("command", ""),
              .run = json.value("run", "")};
  entry.spot = read_spot(json, entry.finding.stack);
  for (const Json& related : json.value("related", Json::array())) {
    entry.finding.related.push_back({related.at("message").get<Text>()});
    entry.related_spots.push_back(read_spot(related, entry.finding.related.back().stack));
  }
  return entry;
}

Watch read_watch(const Json& json) {
  Watch watch{
      json.at("name"), json.value("trace", false), {}, json.value("more_sources", false), json.value("run", "")};
  for (const Json& each : json.at("events")) {
    Event& event =
        watch.events.emplace_back(Event{each.at("action"), each.value("name", ""), each.value("value", ""),
                                        read_location(each), each.value("kernel", ""), each.value("call", "")});
    event.left_out_before = each.value("left_out_before", uint64_t{0});
    if (event.kernel.empty()) continue;
    each.at("launch").get_to(event.launch);
    each.at("block").get_to(event.block);
    each.at("thread").get_to(event.thread);
  }
  return watch;
}

Outcome read_outcome(const Json& json) {
  using enum Outcome;
  for (const Outcome outcome : {clean, no_kernel, failed, incomplete, errors, timeout}) {
    if (json.at("outcome") == name_of(outcome)) return outcome;
  }
  return Outcome::not_checked;
}

std::optional<int> read_status(const Json& json) {
  const Json status = json.value("program_exit", Json());
  return status.is_null() ? std::nullopt : std::optional(status.get<int>());
}

Report read_report(const Json& json) {
  if (json.at("version") != format_version)
    throw std::runtime_error("its version is not one that this warpgrind knows");
  Report report{.command = json.value("command", ""),
                .program_exit = read_status(json),
                .device = json.value("device", "cpu"),
                .kernels_run = json.value("kernels_run", uint64_t{0}),
                .processes = json.value("processes", uint64_t{0}),
                .checks_skipped = json.value("checks_skipped", Strings()),
                .notes = json.value("notes", Strings()),
                .failures = json.value("failures", Strings()),
                .timed_out = json.value("timed_out", read_outcome(json) == Outcome::timeout),
                .suppressed = json.value("suppressed", uint64_t{0}),
                .dropped_errors = json.value("dropped_errors", uint64_t{0}),
                .dropped_warnings = json.value("dropped_warnings", uint64_t{0})};
  for (const Json& finding : json.at("findings")) report.entries.push_back(read_entry(finding));
  for (const Json& gap : json.value("gaps", Json::array())) {
    report.gaps.push_back(
        {gap.at("reason"), gap.value("count", uint64_t{1}), read_location(gap), gap.value("run", "")});
  }
  if (json.contains("profile")) json["profile"].get_to(report.profile.emplace());
  for (const Json& watch : json.value("watches", Json::array())) report.watches.push_back(read_watch(watch));
  for (const Json& run : json.value("runs", Json::array())) {
    report.runs.push_back({run.at("name"), read_outcome(run), read_status(run), run.value("kernels_run", uint64_t{0})});
    // The format stores a run's failures among all, each behind the run's name.
    std::ranges::copy_if(
        report.failures, std::back_inserter(report.runs.back().failures),
        [&](const std::string& failure) { return failure.starts_with(report.runs.back().name + ": "); });
  }
  if (read_outcome(json) > outcome_of(report)) report.failures.emplace_back("the report does not say why it failed");
  return report;
}

}  // namespace

std::string render_json(const Report& report) {
  Json json = {{"version", format_version},
               {"outcome", name_of(outcome_of(report))},
               {"command", report.command},
               {"program_exit", write(report.program_exit)},
               {"device", report.device},
               {"kernels_run", report.kernels_run},
               {"processes", report.processes},
               {"checks_skipped", report.checks_skipped},
               {"notes", report.notes},
               {"failures", report.failures},
               {"timed_out", report.timed_out},
               {"suppressed", report.suppressed},
               {"dropped_errors", report.dropped_errors},
               {"dropped_warnings", report.dropped_warnings}};
  for (const Run& run : report.runs) {
    json["runs"].push_back({{"name", run.name},
                            {"outcome", name_of(run.outcome)},
                            {"program_exit", write(run.program_exit)},
                            {"kernels_run", run.kernels_run}});
  }
  json["gaps"] = Json::array();
  for (const GapEntry& gap : report.gaps) json["gaps"].push_back(write(gap));
  json["watches"] = Json::array();
  for (const Watch& watch : report.watches) json["watches"].push_back(write(watch));
  if (report.profile) json["profile"] = *report.profile;
  json["findings"] = Json::array();
  for (const Entry& entry : report.entries) json["findings"].push_back(write(entry));
  return json.dump(1, ' ', true, Json::error_handler_t::replace) + '\n';
}

Report parse_json(std::string_view text) {
  constexpr int max_depth = 32;
  const auto is_kept = [](int depth, Json::parse_event_t, Json& value) {
    if (depth > max_depth) throw std::runtime_error("it is not a warpgrind report (it is nested too deeply)");
    // Every number that we read is whole, and converting a large fraction would be undefined.
    return !value.is_number_float();
  };
  try {
    return read_report(Json::parse(text, is_kept));
  } catch (const Json::exception& error) {
    throw std::runtime_error(text.empty() ? "it is empty"
                                          : "it is not a warpgrind report (" + std::string(error.what()) + ")");
  }
}

}  // namespace warpgrind
