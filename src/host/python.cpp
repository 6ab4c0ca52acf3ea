#include "host/python.h"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <string>

#include "host/sanitizer.h"
#include "support/files.h"
#include "support/own_process.h"
#include "support/text.h"

namespace warpgrind::host::python {
namespace {

constexpr size_t most_frames = 48;

// Python/C API Reference Manual. All of these are there from 3.9 on.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PYTHON(name, type)                                                                                \
  [] {                                                                                                    \
    static auto* const function = reinterpret_cast<std::add_pointer_t<type>>(dlsym(RTLD_DEFAULT, #name)); \
    return function;                                                                                      \
  }()
// NOLINTEND(bugprone-macro-parentheses)

std::atomic<bool> has_stopped = false;

void release(Object* object) { PYTHON(Py_DecRef, void(Object*))(object); }

std::string text_of(Object* object, const char* attribute) {
  Object* value = PYTHON(PyObject_GetAttrString, Object * (Object*, const char*))(object, attribute);
  // A file's name need not be valid Unicode.
  Object* bytes = value != nullptr ? PYTHON(PyUnicode_EncodeFSDefault, Object * (Object*))(value) : nullptr;
  std::string text = bytes != nullptr ? PYTHON(PyBytes_AsString, const char*(Object*))(bytes) : "";
  release(bytes);
  release(value);
  return text;
}

HostStack walk_frames() {
  // A tensor may be freed while an exception is on its way.
  std::array<Object*, 3> exception{};
  PYTHON(PyErr_Fetch, void(Object**, Object**, Object**))(exception.data(), &exception[1], &exception[2]);
  HostStack stack;
  Object* frame = PYTHON(PyEval_GetFrame, Object * ())();
  PYTHON(Py_IncRef, void(Object*))(frame);
  while (frame != nullptr && stack.size() < most_frames) {
    Object* code = PYTHON(PyFrame_GetCode, Object * (Object*))(frame);
    const auto line = static_cast<uint32_t>(PYTHON(PyFrame_GetLineNumber, int(Object*))(frame));
    stack.push_back(script_frame(intern_site({text_of(code, "co_name"), text_of(code, "co_filename"), line})));
    release(code);
    Object* caller = PYTHON(PyFrame_GetBack, Object * (Object*))(frame);
    release(frame);
    frame = caller;
  }
  release(frame);
  PYTHON(PyErr_Restore, void(Object*, Object*, Object*))(exception[0], exception[1], exception[2]);
  return stack;
}

}  // namespace

bool is_host() {
  static const bool is_there = !has_sanitizer() && PYTHON(Py_IsInitialized, int()) != nullptr;
  return is_there;
}

bool is_frameworks_own(const void* address) {
  if (!is_host()) return false;
  const std::string_view path = library_holding(address);
  return file_name_of(path).starts_with("libtorch") || contains(path, "/torchvision/");
}

bool is_running() { return is_host() && !has_stopped && PYTHON(Py_IsInitialized, int())() != 0; }

void stop() { has_stopped = true; }

HostStack stack() {
  if (PYTHON(PyGILState_GetThisThreadState, void*())() == nullptr) return {};
  const int state = PYTHON(PyGILState_Ensure, int())();
  HostStack frames = walk_frames();
  PYTHON(PyGILState_Release, void(int))(state);
  return frames;
}

HostStack stack_if_at_hand() { return PYTHON(PyGILState_Check, int())() != 0 ? walk_frames() : HostStack(); }

Object* call(Object* function, std::span<const intptr_t, 9> arguments) {
  const auto* a = arguments.data();
  return PYTHON(PyObject_CallFunction, Object * (Object*, const char*, ...))(function, "nnnnnnnnn", a[0], a[1], a[2],
                                                                             a[3], a[4], a[5], a[6], a[7], a[8]);
}

intptr_t take_integer(Object* number) {
  const intptr_t value = PYTHON(PyLong_AsSsize_t, intptr_t(Object*))(number);
  release(number);
  return value;
}

double take_float(Object* number) {
  const double value = PYTHON(PyFloat_AsDouble, double(Object*))(number);
  release(number);
  return value;
}

}  // namespace warpgrind::host::python
