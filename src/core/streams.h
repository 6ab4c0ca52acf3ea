// Streams and events: which work a task comes after, and whether it is run or captured into a graph.
#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/graph.h"
#include "core/handles.h"
#include "core/task.h"

namespace warpgrind::core {

struct Capture;

struct Stream : Resource, std::enable_shared_from_this<Stream> {
  static constexpr std::string_view noun = "a stream";

  StreamFacts::Kind kind() const { return timeline.facts->kind; }
  void depend_on(Handle node) {
    if (std::ranges::find(frontier, node) == frontier.end()) frontier.push_back(node);
  }

  Timeline timeline;
  int priority = 0;
  Attributes attributes;
  std::shared_ptr<Capture> capture;
  std::vector<Handle> frontier;          // While capturing: what the next node depends on.
  std::vector<uint64_t> frontier_edges;  // Their edge data, all zero, for a program that asks.
};

struct Capture {
  uint64_t id = 0;
  std::shared_ptr<Graph> graph;
  std::vector<std::shared_ptr<Stream>> streams;  // The first is the one that began it.
  CaptureMode mode = CaptureMode::global;
  uint64_t thread = 0;
  bool is_invalidated = false;
};

struct Event : Resource {
  static constexpr std::string_view noun = "an event";
  using Time = std::chrono::steady_clock::time_point;

  unsigned flags = 0;
  StreamClock clock;
  std::shared_ptr<Time> time;  // Null until it is recorded; set once its work has run.
  // Where it was last recorded in a capture instead.
  bool was_captured = false;
  std::weak_ptr<Capture> capture;
  std::vector<Handle> frontier;
};

class EventTask final : public Task {
 public:
  EventTask(Call& call, std::shared_ptr<Event> event, NodeType type)
      : Task(call), event(std::move(event)), type_(type) {}
  NodeType node_type() const override { return type_; }
  void issue(Timeline& timeline) const override;

  const std::shared_ptr<Event> event;

 private:
  NodeType type_;  // To record the event, or to wait for it.
};

// What CUDA's two named default streams have for handles.
inline constexpr Handle legacy_stream_handle = 1;
inline constexpr Handle per_thread_stream_handle = 2;

std::shared_ptr<Stream> create_stream(Context& context, StreamFacts::Kind kind);
// Also takes those two, and 0.
std::shared_ptr<Stream> stream_of(Call& call, Handle handle);

// Runs or captures the task.
void enqueue(Call& call, Stream& stream, const std::shared_ptr<const Task>& task);
// For work that is no single task: call `begin_work`, line it up on the stream's timeline, then call `end_work`.
void begin_work(Call& call, Stream& stream);
void end_work(Stream& stream);

// All that the stream's next task would come after.
StreamClock work_before_next(const Stream& stream);
void wait_for_stream(Call& call, Stream& stream);
void wait_for_device(Context& context, int device);

// The capture that the legacy stream would have to wait for; null for any other stream.
Capture* capture_in_the_way_of(const Stream& stream);
void check_implicit_dependency(Call& call, const Stream& stream);
// Fails the call and spoils the capture.
[[noreturn]] void spoil(Call& call, Capture& capture, Error code, const Text& reason);
// For calls that are unsafe while a capture is under way, as far as the capture modes forbid them.
void forbid_during_capture(Call& call);

}  // namespace warpgrind::core
