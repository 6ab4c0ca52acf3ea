// The fields of a profile, for the wire and for the report alike, so their names are a promise to users.
#pragma once

#include "finding/fields.h"
#include "finding/profile.h"

namespace warpgrind {

WARPGRIND_FIELDS(SampleRequest, is_store, width, array, offsets, cost, fewest, waste)
WARPGRIND_FIELDS(LaunchShape, grid, block, shared_bytes, launches, blocks_per_multiprocessor, occupancy_percent,
                 limiter, idle_multiprocessors)

template <class Json>
void to_json(Json& json, const LineProfile& line) {
  json = {{"file", line.file}, {"line", line.line}, {"text", line.text}};
  for (const NamedCount& count : named_counts) json[std::string(count.name)] = line.counts.*count.member;
  if (!line.global.offsets.empty()) json["global_request"] = line.global;
  if (!line.shared.offsets.empty()) json["shared_request"] = line.shared;
}
template <class Json>
void from_json(const Json& json, LineProfile& line) {
  json.at("file").get_to(line.file);
  json.at("line").get_to(line.line);
  line.text = json.value("text", "");
  for (const NamedCount& count : named_counts)
    line.counts.*count.member = json.value(std::string(count.name), uint64_t{0});
  if (json.contains("global_request")) json["global_request"].get_to(line.global);
  if (json.contains("shared_request")) json["shared_request"].get_to(line.shared);
}

WARPGRIND_FIELDS(KernelProfile, name, symbol, launches, warps, script_frames, registers, spilled_bytes, shapes, lines)
WARPGRIND_FIELDS(CopyProfile, stack, direction, calls, bytes, unused_bytes)
WARPGRIND_FIELDS(SpeedAdvice, kind, kernel, file, line, text, message, help, saved_bytes)
WARPGRIND_FIELDS(ProfileChange, kernel, count, before, after)
WARPGRIND_FIELDS(Profile, architecture, has_unoptimized_code, kernels, copies, advice, changes)
WARPGRIND_FIELDS(CoveredLine, file, line, threads, branches)
WARPGRIND_FIELDS(Measurements, profile, coverage)

}  // namespace warpgrind
