#include "checks/api/uses.h"

#include <algorithm>

#include "checks/api/operand.h"
#include "checks/wording.h"
#include "host/shadow.h"
#include "support/text.h"

namespace warpgrind::checks {
namespace {

Text name_of(const Occurrence& occurrence) {
  const Work& work = *occurrence.work;
  return work.launch ? compose("kernel `{}`", work.launch->kernel->name) : compose("`{}`", work.call.name);
}

std::string_view stream_of(const Occurrence& occurrence) {
  if (occurrence.graph_launch != 0) return "a graph";
  switch (occurrence.stream->kind) {
    case StreamFacts::Kind::legacy: return "the default stream";
    case StreamFacts::Kind::per_thread: return "a per-thread default stream";
    case StreamFacts::Kind::blocking: return "a stream of its own";
    case StreamFacts::Kind::non_blocking: return "a non-blocking stream";
  }
  return "a stream";
}

std::string_view verb_of(const MemoryUse& use, const Occurrence& occurrence) {
  const std::string_view call = occurrence.work->call.name;
  if (call.find("Free") != std::string_view::npos) return "frees";
  if (allocates(occurrence)) return "allocates";
  return reads_or_writes(use.is_write);
}

Related place_of(const MemoryUse& use, const Occurrence& occurrence) {
  return {compose("{} {} it here, in {}", name_of(occurrence), verb_of(use, occurrence), stream_of(occurrence)),
          use.site != nullptr ? stack_of(use.site) : stack_of(occurrence.work->call.stack), Role::other_access};
}

void add_launch_place(const MemoryUse& use, const Occurrence& occurrence, Finding& finding) {
  const Work& work = *occurrence.work;
  if (use.site == nullptr || !work.launch) return;
  finding.related.push_back(
      {compose("`{}` is launched here", launch_text(*work.launch)), stack_of(work.call.stack), Role::launch});
}

Text help_for(const Occurrence& earlier, const Occurrence& later) {
  if (earlier.graph_launch != 0 && earlier.graph_launch == later.graph_launch) {
    return "make the one node depend on the other";
  }
  const auto is = [](const Occurrence& one, StreamFacts::Kind kind) { return one.stream->kind == kind; };
  const bool ignores_default = (is(earlier, StreamFacts::Kind::legacy) && is(later, StreamFacts::Kind::non_blocking)) ||
                               (is(later, StreamFacts::Kind::legacy) && is(earlier, StreamFacts::Kind::non_blocking));
  return compose(
      "{}put both in one stream, or record an event after {} and make the other stream wait for it with "
      "`cudaStreamWaitEvent`",
      ignores_default ? "a non-blocking stream and the default stream do not wait for each other: " : "",
      name_of(earlier));
}

}  // namespace

std::vector<MemoryUse> uses_of(std::vector<Footprint> footprints) {
  std::vector<MemoryUse> uses;
  for (Footprint& footprint : footprints) {
    const auto add = [&](Footprint::Use& touched, bool is_write, bool is_strong) {
      const std::optional<ByteRange> first = touched.bytes.first_overlap(ByteRange{0, UINT64_MAX});
      if (!first) return;
      MemoryUse use{footprint.allocation,
                    {first->begin, touched.bytes.end()},
                    nullptr,
                    is_write,
                    is_strong,
                    touched.site,
                    touched.decides,
                    touched.reaches_host};
      if (use.extent != *first) use.bytes = std::make_shared<ByteSet>(std::move(touched.bytes));
      uses.push_back(std::move(use));
    };
    add(footprint.reads, false, false);
    add(footprint.strong_reads, false, true);
    add(footprint.strong_writes, true, true);
    add(footprint.writes, true, false);
  }
  return uses;
}

std::optional<ByteRange> overlap(const MemoryUse& use, ByteRange range) {
  const ByteRange common{std::max(use.extent.begin, range.begin), std::min(use.extent.end, range.end)};
  if (common.begin >= common.end) return std::nullopt;
  return use.bytes ? use.bytes->first_overlap(common) : common;
}

std::optional<ByteRange> overlap(const MemoryUse& a, const MemoryUse& b) {
  if (!b.bytes) return overlap(a, b.extent);
  if (!a.bytes) return overlap(b, a.extent);
  if (a.extent.end <= b.extent.begin || b.extent.end <= a.extent.begin) return std::nullopt;
  return a.bytes->first_overlap(*b.bytes);
}

void watch(const MemoryUse& use) {
  host::watch(use.allocation->base + use.extent.begin, use.extent.size(),
              use.is_write ? host::Watch::pending_accesses : host::Watch::pending_writes);
}

bool allocates(const Occurrence& occurrence) {
  return contains(occurrence.work->call.name, "Malloc") || contains(occurrence.work->call.name, "MemAlloc");
}

Finding race_between_streams(UseBy earlier, UseBy later, ByteRange bytes) {
  Related here = place_of(later.use, later.by);
  Finding finding{.kind = Kind::stream_race, .label = std::move(here.message), .stack = std::move(here.stack)};
  finding.related.push_back(place_of(earlier.use, earlier.by));
  const Text phrase = phrase_for(*later.use.allocation, finding);
  finding.message = compose("{} {} {} while {} may still be {} it", name_of(later.by), verb_of(later.use, later.by),
                            phrase, name_of(earlier.by),
                            verb_of(earlier.use, earlier.by) == "allocates" ? "allocating"
                            : earlier.use.is_write                          ? "writing"
                                                                            : "reading");
  add_launch_place(earlier.use, earlier.by, finding);
  add_launch_place(later.use, later.by, finding);
  finding.notes.push_back(compose("both touch {}, and nothing orders them", byte_span(bytes.begin, bytes.end)));
  if (const std::string_view call = earlier.by.work->call.name;
      (call.starts_with("cudaMemcpy") || call.starts_with("cudaMemset")) && !call.ends_with("Async")) {
    finding.notes.push_back(compose("`{}` may return before the device has done its work", call));
  }
  finding.help = help_for(earlier.by, later.by);
  const auto side = [&](UseBy entry) {
    return PictureSide{std::string(stream_of(entry.by)),
                       compose("{} {} {}", name_of(entry.by), verb_of(entry.use, entry.by), phrase)};
  };
  finding.picture.order = OrderPicture{side(earlier), side(later), "", "`cudaStreamWaitEvent`"};
  return finding;
}

Finding race_between_threads(UseBy earlier, UseBy later, ByteRange bytes) {
  Related here = place_of(later.use, later.by);
  Finding finding{.kind = Kind::stream_race,
                  .severity = Severity::warning,
                  .label = std::move(here.message),
                  .stack = std::move(here.stack)};
  finding.related.push_back(place_of(earlier.use, earlier.by));
  finding.message = compose("{} {} {}, which {} from another host thread {}, in no fixed order", name_of(later.by),
                            verb_of(later.use, later.by), phrase_for(*later.use.allocation, finding),
                            name_of(earlier.by), verb_of(earlier.use, earlier.by));
  add_launch_place(earlier.use, earlier.by, finding);
  add_launch_place(later.use, later.by, finding);
  finding.notes = {compose("both touch {}, and no start, join, lock, condition variable, semaphore or OpenMP "
                           "construct orders the two calls",
                           byte_span(bytes.begin, bytes.end)),
                   "this is a warning, since an atomic flag between the threads would not be seen"};
  finding.help = "give each thread memory of its own, or hold one lock across all the calls that belong together";
  return finding;
}

Finding race_with_host(UseBy earlier, const host::Access& access, ByteRange bytes) {
  const std::string_view verb = reads_or_writes(access.is_write);
  Finding finding{.kind = Kind::stream_race, .stack = stack_of(access.stack())};
  finding.related.push_back(place_of(earlier.use, earlier.by));
  const Text phrase = phrase_for(*earlier.use.allocation, finding);
  finding.message = compose("host code {} {} while {} may still be {} it", verb, phrase, name_of(earlier.by),
                            earlier.use.is_write ? "writing" : "reading");
  finding.label = compose("the host {} {} without having waited", verb, byte_span(bytes.begin, bytes.end));
  add_launch_place(earlier.use, earlier.by, finding);
  const std::string wait =
      earlier.by.stream->kind == StreamFacts::Kind::legacy ? "`cudaDeviceSynchronize()`" : "`cudaStreamSynchronize`";
  finding.help = compose("{} returns before its work is done: call {} before the host touches the buffer",
                         earlier.by.work->launch ? "a launch" : name_of(earlier.by), wait);
  finding.picture.order =
      OrderPicture{{std::string(stream_of(earlier.by)),
                    compose("{} {} {}", name_of(earlier.by), reads_or_writes(earlier.use.is_write), phrase)},
                   {"the host", compose("{} {}", verb, phrase)},
                   "",
                   wait};
  return finding;
}

Finding race_with_other_threads_wait(UseBy earlier, const host::Access& access, ByteRange bytes) {
  Finding finding = race_with_host(earlier, access, bytes);
  finding.severity = Severity::warning;
  finding.notes = {"another host thread has waited for that work, but nothing is seen to order this thread after it",
                   "this is a warning, since an atomic flag between the threads would not be seen"};
  finding.help = "join that thread first, or wait for the stream in this thread too";
  return finding;
}

Finding race_with_destruction(UseBy earlier, const ApiCall& call) {
  Finding finding = finding_at(Kind::stream_race, call);
  finding.related.push_back(place_of(earlier.use, earlier.by));
  const bool is_texture = earlier.use.allocation->kind == MemoryKind::texture;
  finding.message = compose("`{}` {} {} while {} may still be using it", call.name, is_texture ? "destroys" : "frees",
                            phrase_for(*earlier.use.allocation, finding), name_of(earlier.by));
  finding.label = is_texture ? "this call does not wait" : "for memory from a pool, this call does not wait";
  add_launch_place(earlier.use, earlier.by, finding);
  finding.help = is_texture ? "call `cudaStreamSynchronize` first, or keep the object for longer"
                            : "free it with `cudaFreeAsync` in the same stream, or call `cudaStreamSynchronize` first";
  return finding;
}

}  // namespace warpgrind::checks
