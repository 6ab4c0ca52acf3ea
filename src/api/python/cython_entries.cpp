// CuPy links the runtime statically, and its Cython modules call it through a table of C functions. These stand in that
// table, and pass each call on to a Python function. Unlike a callback of ctypes, they let its exception through.
#include <array>
#include <utility>

#include "api/process.h"
#include "host/python.h"

namespace warpgrind::python {
namespace {

using host::python::Object;

constexpr size_t entry_count = 96;

// As `cupy_runtime.py` numbers them. Cython tells a failure by null, by -1 in an `int` and by 0 in the others.
enum class Result : uint8_t { object, integer, handle, floating };

struct Entry {
  Object* function = nullptr;
  Result result = Result::object;
};
std::array<Entry, entry_count> entries;
size_t entries_used = 0;

// It comes back in both of the registers in which a caller may look for a result.
struct Returned {
  intptr_t integer = 0;
  float floating = 0;
};

// All parameters are integers or pointers. Those that the caller lacks hold anything, and are not used.
template <size_t number>
Returned enter(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g, intptr_t h,
               intptr_t i) {
  const Entry& entry = entries[number];
  Object* result = host::python::call(entry.function, std::array{a, b, c, d, e, f, g, h, i});
  if (result == nullptr) return {entry.result == Result::integer ? -1 : 0};
  if (entry.result == Result::floating) return {0, static_cast<float>(host::python::take_float(result))};
  return {entry.result == Result::object ? reinterpret_cast<intptr_t>(result) : host::python::take_integer(result)};
}

constexpr auto entry_points = []<size_t... number>(std::index_sequence<number...> /*all*/) {
  return std::array{enter<number>...};
}(std::make_index_sequence<entry_count>());

}  // namespace

// The caller keeps the function alive. Null where there is no room.
WARPGRIND_API void* warpgrind_python_cython_entry(Object* function, uint8_t result) {
  if (entries_used == entry_count) return nullptr;
  entries[entries_used] = {function, static_cast<Result>(result)};
  return reinterpret_cast<void*>(entry_points[entries_used++]);
}

}  // namespace warpgrind::python
