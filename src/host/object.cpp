#include "host/object.h"

#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <string_view>

#include "host/sanitizer.h"
#include "host/shadow.h"

namespace warpgrind::host {
namespace {

HostStack recorded_stack(decltype(__asan_get_alloc_stack) get, Address address) {
  std::array<void*, 32> trace{};
  int thread = 0;
  const size_t count = get(reinterpret_cast<void*>(address), trace.data(), trace.size(), &thread);
  HostStack stack;
  // The first frame is the sanitizer's own `malloc` or `free`; the others are given as the byte before their return.
  for (size_t i = 1; i < count; ++i) stack.push_back(reinterpret_cast<uintptr_t>(trace[i]) + 1);
  return stack;
}

Object locate(Address address) {
  std::array<char, 128> name{};
  void* base = nullptr;
  size_t size = 0;
  const std::string_view kind =
      __asan_locate_address(reinterpret_cast<void*>(address), name.data(), name.size(), &base, &size);
  Object object{.base = reinterpret_cast<Address>(base), .size = size, .name = name.data()};
  if (object.name.starts_with('<') || object.name.starts_with('*')) object.name.clear();
  if (kind == "stack") object.kind = Object::Kind::stack;
  if (kind == "global") object.kind = Object::Kind::global;
  if (kind == "heap") {
    object.kind = Object::Kind::heap;
    object.allocated_at = recorded_stack(__asan_get_alloc_stack, object.base);
    object.freed_at = recorded_stack(__asan_get_free_stack, object.base);
  }
  return object;
}

bool reaches(const Object& object, Address address) { return object.base != 0 && address - object.base <= object.size; }

}  // namespace

Object object_near(Address address) {
  if (!has_sanitizer() || !is_mapped(address, 1)) return {};
  Object object = locate(address);
  if (object.kind != Object::Kind::stack || reaches(object, address)) return object;
  if (const std::optional<ByteRange> array = dynamic_stack_object_at(address))
    return {.kind = Object::Kind::stack, .base = array->begin, .size = array->size()};
  // Between stack variables the sanitizer names the next one, however far off. Overruns are likelier than underruns.
  constexpr uint64_t widest_gap = 512;
  for (uint64_t away = 1; away < widest_gap && absence_at(address) != Absence::none; ++away) {
    for (const Address inside : {address - away, address + (away / 4)}) {
      if (absence_at(inside) != Absence::none) continue;
      object = locate(inside);
      return reaches(object, inside) ? object : Object{.kind = Object::Kind::stack};
    }
  }
  return {.kind = Object::Kind::stack};
}

bool is_mapped(Address begin, uint64_t size) {
  constexpr uint64_t page = 4096;
  constexpr Address end_of_memory = Address{1} << 47;
  if (begin >= end_of_memory || size > end_of_memory - begin) return false;
  const int programs_errno = errno;
  const bool mapped = msync(reinterpret_cast<void*>(begin / page * page), (begin % page) + size, MS_ASYNC) == 0;
  errno = programs_errno;
  return mapped;
}

}  // namespace warpgrind::host
