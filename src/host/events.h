// What host code does, as events.
#pragma once

#include <cstdint>
#include <string_view>

#include "host/shadow.h"
#include "memory/allocation.h"

namespace warpgrind::host {

struct Access {
  Address address = 0;
  uint64_t size = 0;
  bool is_write = false;
  bool only_moves = false;      // As `memcpy` does, without looking at the values.
  const void* frame = nullptr;  // Of the function of ours that the program called, if it called one.

  // For most functions of the C library, the sanitizer tells only the first byte that it stumbled on and the size of
  // the whole access, which therefore may end before `address + size`.
  bool is_exact() const { return frame != nullptr; }
  HostStack stack() const;
};

struct Crash {
  int signal = 0;
  Address address = 0;  // Of a memory fault; for a wild one, the likeliest register.
  bool is_write = false;
  bool overflowed_stack = false;
  HostStack stack;
};

// Called on the thread that did it.
class Watcher {
 public:
  virtual ~Watcher() = default;
  // The access meets a watch, or bytes that do not exist. An instruction or library function goes ahead regardless.
  virtual void on_access(const Access& access, const Survey& found) = 0;
  // `free`, `realloc` or `delete` was given CUDA's memory, and does nothing.
  virtual void on_foreign_free(std::string_view function, Address address, HostStack stack) = 0;
  // Any other report of the sanitizer's, by its name for it: `double-free`. The address may be 0.
  virtual void on_heap_misuse(std::string_view name, Address address, HostStack stack) = 0;
  // These come from signal handlers, or with the sanitizer about to end the process.
  virtual void on_crash(const Crash& crash) = 0;
  virtual void on_own_failure(std::string_view what) = 0;
  virtual void on_timeout(HostStack stack) = 0;
};

// Once, before the program's own code runs. `watcher` must never be destroyed.
void start_watching(Watcher& watcher);
Watcher& watcher();

// While one lives, its thread runs our code or else the program's, which decides whose fault a crash is.
class Running {
 public:
  enum Code : uint8_t { program, ours };

  explicit Running(Code code);
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  static Code now();

 private:
  Code before_;
};

// For the functions that stand in front of the program's accesses. Gives how many of the leading bytes exist.
uint64_t observe(const Access& access);

}  // namespace warpgrind::host
