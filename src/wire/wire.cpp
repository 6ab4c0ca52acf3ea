#include "wire/wire.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <iterator>
#include <memory>

#include "finding/profile_fields.h"

namespace warpgrind {

WARPGRIND_FIELDS(ProcessStart, pid, parent_pid, directory, command)
WARPGRIND_FIELDS(Remark, text)
WARPGRIND_FIELDS(SkippedCheck, text)
WARPGRIND_FIELDS(OwnFailure, text)
WARPGRIND_FIELDS(BuildRemarks, records)
WARPGRIND_FIELDS(Repeat, number, count)
WARPGRIND_FIELDS(AllocatingCalls, calls)
WARPGRIND_FIELDS(WatchedElement, text, name, indices)
WARPGRIND_FIELDS(TracedThread, text, kernel, block, thread)
WARPGRIND_FIELDS(Questions, watches, why, traces, nans)
WARPGRIND_FIELDS(ObjectName, declared, allocated_at)
WARPGRIND_FIELDS(Step, action, stack, object, element, value, actor, launch, launched_at, block, thread,
                 left_out_before)
WARPGRIND_FIELDS(Answer, question, object, parameters, misfit, steps, has_more_sources)
WARPGRIND_FIELDS(Settings, log_folder, jobs, skipped_kinds, suppressed_kinds, exemptions, sticky_errors, device,
                 architecture, sampled_blocks, device_count, device_memory, show_progress, quiet, questions,
                 counts_costs, counts_coverage, kernel_names, excluded_kernel_names, launch_skip, launch_count)

namespace {

using Json = nlohmann::json;

// A record travels as the number of its alternative, and then its fields.
template <size_t Index = 0>
Record record_from(const Json& json) {
  if constexpr (Index + 1 < std::variant_size_v<Record>) {
    if (json.at(0) != Index) return record_from<Index + 1>(json);
  }
  return json.at(1).get<std::variant_alternative_t<Index, Record>>();
}

// `counts` points to the count of each numbered record.
void add(LoggedProcess& log, Record& record, const LogHeader& header, std::vector<uint64_t*>& counts) {
  const auto number = [&](uint64_t& count) {
    if (counts.size() < header.repeats.size()) count += header.repeats[counts.size()];
    counts.push_back(&count);
  };
  if (auto* start = std::get_if<ProcessStart>(&record)) log.start = std::move(*start);
  if (auto* remark = std::get_if<Remark>(&record)) log.remarks.push_back(remark->text);
  if (auto* skipped = std::get_if<SkippedCheck>(&record)) log.skipped_checks.push_back(skipped->text);
  if (auto* failure = std::get_if<OwnFailure>(&record)) log.failures.push_back(failure->text);
  if (auto* built = std::get_if<BuildRemarks>(&record)) log.build_remarks.push_back(std::move(built->records));
  if (auto* answer = std::get_if<Answer>(&record)) log.answers.push_back(std::move(*answer));
  if (auto* counted = std::get_if<Measurements>(&record)) log.measurements.push_back(std::move(*counted));
  if (auto* allocating = std::get_if<AllocatingCalls>(&record))
    std::ranges::move(allocating->calls, std::back_inserter(log.allocating_calls));
  if (auto* finding = std::get_if<Finding>(&record)) number(finding->count);
  if (auto* gap = std::get_if<Gap>(&record)) number(gap->count);
  if (auto* repeat = std::get_if<Repeat>(&record); repeat != nullptr && repeat->number < counts.size())
    *counts[repeat->number] += repeat->count;
}

}  // namespace

std::string encode(const Record& record) {
  std::string bytes(sizeof(uint32_t), '\0');
  std::visit([&](const auto& fields) { Json::to_cbor(Json::array({record.index(), fields}), bytes); }, record);
  const uint32_t length = bytes.size() - sizeof length;
  std::memcpy(bytes.data(), &length, sizeof length);
  return bytes;
}

std::optional<Record> take_record(std::string_view& bytes) {
  uint32_t length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > bytes.size() - sizeof length) return std::nullopt;
  try {
    Record record = record_from(Json::from_cbor(bytes.substr(sizeof length, length)));
    bytes.remove_prefix(sizeof length + length);
    return record;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string encode_settings(const Settings& settings) {
  return Json::array({LogHeader::current_format.data(), settings}).dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::optional<Settings> decode_settings(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    return json.at(0) == LogHeader::current_format.data() ? std::optional(json.at(1).get<Settings>()) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

LoggedProcess read_log(std::string_view bytes) {
  LoggedProcess log;
  const auto header = std::make_unique<LogHeader>();
  if (bytes.size() >= sizeof(LogHeader)) std::memcpy(header.get(), bytes.data(), sizeof(LogHeader));
  if (bytes.size() < sizeof(LogHeader) || header->format != LogHeader::current_format) {
    log.failures.emplace_back("a process could not record its findings, or was built by another version");
    return log;
  }
  log.kernels_run = header->kernels_run;
  log.ended = header->ended != 0;
  if (header->unawaited_launches != 0)
    log.gaps.push_back({GapReason::unawaited_launches, {}, header->unawaited_launches});

  std::deque<Record> records;
  std::vector<uint64_t*> counts;
  bytes.remove_prefix(sizeof(LogHeader));
  while (std::optional<Record> record = take_record(bytes))
    add(log, records.emplace_back(std::move(*record)), *header, counts);
  for (Record& record : records) {
    auto* finding = std::get_if<Finding>(&record);
    if (finding != nullptr && finding->count != 0) log.findings.push_back(std::move(*finding));
    if (auto* gap = std::get_if<Gap>(&record)) log.gaps.push_back(std::move(*gap));
  }
  if (header->write_error != 0) {
    log.failures.push_back(std::string("findings were lost: ") + std::strerror(static_cast<int>(header->write_error)));
  } else if (!bytes.empty()) {
    log.failures.emplace_back("findings were lost: their record is damaged");
  }
  return log;
}

}  // namespace warpgrind
