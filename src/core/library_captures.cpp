#include "core/library_captures.h"

#include <utility>

#include "core/graph.h"
#include "core/streams.h"

namespace warpgrind::core {
namespace {

class LibraryTask final : public Task {
 public:
  LibraryTask(Call& call, std::function<void()> play) : Task(call), play_(std::move(play)) {}

  NodeType node_type() const override { return NodeType::kernel; }
  Progress advance(ActiveTask& /*run*/) const override {
    play_();
    return Progress::finished;
  }

 private:
  std::function<void()> play_;
};

}  // namespace

void LibraryCaptures::take_work(Call& call) {
  for (const std::shared_ptr<Stream>& stream : std::exchange(context_.captured_by_driver, {})) {
    std::function<void()> play = context_.machine->end_capture_of_libraries(stream->handle);
    if (play && stream->capture && !stream->capture->is_invalidated)
      enqueue(call, *stream, std::make_shared<LibraryTask>(call, std::move(play)));
  }
}

void LibraryCaptures::resume() {
  if (!context_.machine->traits().has_libraries || !context_.captured_by_driver.empty()) return;
  for (const auto& capture : context_.captures) {
    for (const std::shared_ptr<Stream>& stream : capture->streams) {
      if (context_.machine->begin_capture_of_libraries(stream->handle)) context_.captured_by_driver.push_back(stream);
    }
  }
}

}  // namespace warpgrind::core
