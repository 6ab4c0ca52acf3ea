// On a GPU, NVIDIA's libraries hand their work straight to the driver. So between the program's calls, a stream that it
// is capturing is also captured by the driver. What that has gathered becomes one node of our graph.
#pragma once

#include "core/context.h"

namespace warpgrind::core {

// Lasts for one call of the program's.
class LibraryCaptures {
 public:
  explicit LibraryCaptures(Call& call) : context_(call.context) {
    if (!context_.captured_by_driver.empty()) take_work(call);
  }
  LibraryCaptures(const LibraryCaptures&) = delete;
  LibraryCaptures& operator=(const LibraryCaptures&) = delete;
  ~LibraryCaptures() {
    if (!context_.captures.empty()) resume();
  }

 private:
  void take_work(Call& call);
  void resume();

  Context& context_;
};

}  // namespace warpgrind::core
