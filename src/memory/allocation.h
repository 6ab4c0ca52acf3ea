#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "memory/definedness.h"
#include "memory/place.h"
#include "ptx/module.h"
#include "support/pages.h"

namespace warpgrind {

// An address as the checked program sees it.
using Address = uint64_t;
inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }
// The aligned words of `bytes`, any of which may be a pointer.
std::vector<Address> words_of(std::span<const std::byte> bytes);

enum class MemoryKind : uint8_t {
  device,      // cudaMalloc and its relatives
  pinned,      // cudaMallocHost, cudaHostAlloc
  managed,     // cudaMallocManaged, `__managed__`
  registered,  // cudaHostRegister
  heap,        // `malloc` and `new` in device code
  variable,    // `__device__`
  constant,    // `__constant__`
  shared,
  dynamic_shared,
  local,
  parameter,
  texture,  // What a texture or surface object says of its memory.
};

constexpr bool is_host_visible(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::managed || kind == MemoryKind::registered;
}

// What fresh memory reads as: a negative integer, a large negative float and a wild pointer.
inline constexpr uint8_t fresh_byte = 0xDB;
// What it holds where the host can see it, in each aligned word. The host's writes show by changing it, and the three
// odd bytes keep a run of equal bytes, such as an even grey in an image, from passing for it.
inline constexpr uint64_t fresh_host_word = 0xDBDB'DBDB'DB4D'A7E1;
constexpr std::byte fresh_host_byte(Address address) {
  return static_cast<std::byte>(fresh_host_word >> (address % 8 * 8));
}
void fill_with_fresh_host_bytes(std::byte* bytes, uint64_t size);

// Anything that device code can address, described well enough to name it in a finding.
struct MemoryObject {
  MemoryKind kind = MemoryKind::device;
  Address base = 0;
  uint64_t size = 0;
  uint64_t pitch = 0;          // Where rows are padded, as by cudaMallocPitch.
  ptx::SourceVariable source;  // For a declared variable; the name is empty for memory that a call allocated.
  HostStack allocated_at;
  const Site* allocated_on_device = nullptr;
  uint32_t declared_alignment = 0;  // Of a variable.
  bool is_read_only = false;        // Host memory that was registered so.
  ElementType given_as;             // Of a buffer: what the first typed parameter that a kernel got it in points to.

  ElementType element() const { return source.type.size != 0 ? source.type : given_as; }
};

// Room for an observer's records of some bytes, which goes with them. Keeping it saves mapping it for each launch.
struct ShadowMemory {
  Pages pages;
  bool is_taken = false;  // By a launch that has not ended.
};

// Memory that outlives a launch.
struct Allocation : MemoryObject, std::enable_shared_from_this<Allocation> {
  // Where the bytes are kept; equal to `base` for host-visible memory. Never-written bytes of host-visible memory
  // hold `fresh_host_word`. Elsewhere they hold anything, and whoever reads them substitutes `fresh_byte`.
  std::byte* data = nullptr;
  Pages storage;
  Definedness definedness;
  int device = 0;

  std::atomic<bool> freed = false;
  HostStack freed_at;  // Empty for a graph's allocation that no launch has made yet.
  const Site* freed_on_device = nullptr;

  ShadowMemory shadow;
  // Set in a private copy of memory on a GPU, whose bytes count as never written until this has brought them.
  std::function<void(ByteRange)> fetch;

  void expect_dense_use() {
    storage.expect_dense_use();
    definedness.expect_dense_use();
  }
};

// Host code writes pinned and managed memory unobserved. Defines the never-written bytes of `range` that, judged by
// their aligned 8-byte word, no longer hold `fresh_host_word`. For a private copy, fetches them instead.
void notice_host_writes(Allocation& allocation, ByteRange range);

}  // namespace warpgrind
