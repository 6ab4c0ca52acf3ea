// The calls that take a number of bytes, and the buffers that the number is about.
#pragma once

#include <string>
#include <vector>

#include "source/clang/program.h"

namespace warpgrind::source {

struct Buffer {
  Node variable;  // The pointer, array or container; null where the argument is more than a name.
  std::string text;
  Type element;                // Of no size where it is unknown.
  Type array;                  // Where the buffer is a whole array.
  bool is_one_object = false;  // Given as `&x`.
};

struct SizedCall {
  enum class Job : uint8_t { allocate, move, launch };

  Job job = Job::move;
  std::string callee;
  std::string function;  // That makes the call.
  Node size;
  std::vector<Buffer> buffers;
  Node fill_value;  // Of a memset.
  Node block_size;  // Of a launch.
};

// A call with several sizes, such as a width and two pitches, appears once for each.
std::vector<SizedCall> sized_calls_of(const Program& program);

// Of a `std::vector`, a Thrust vector and their like; of no size for other types.
Type container_element(Type type);
// The object of `object.method()`, or null where `call` is no such call.
Node object_of(Node call, std::string_view method);

}  // namespace warpgrind::source
