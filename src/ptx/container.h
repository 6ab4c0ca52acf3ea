// Finds the PTX text that nvcc embeds in a program. Entries of any other kind are stepped over unread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpgrind::ptx {

struct EmbeddedPtx {
  enum class Status : uint8_t {
    found,
    absent,  // Built for a real architecture alone, such as `-code=sm_80`.
    malformed,
  };

  Status status = Status::absent;
  // One per translation unit. Empty unless the status is `found`.
  std::vector<std::string> texts;
};

// Takes the argument of `__cudaRegisterFatBinary`, for a single unit or for the result of `-dlink`.
// Linked units that cannot be read, and those of NVIDIA's device runtime, are left out: what they define is refused
// when it is reached. The sizes that the container states are trusted: it is part of the running program.
EmbeddedPtx find_embedded_ptx(const void* wrapper);

// The bare container of such a wrapper, as the driver loads it.
const void* container_in(const void* wrapper);

// That for which its PTX was made, such as 80, with nothing unpacked; 0 where it has none.
uint32_t architecture_of_ptx(const void* wrapper);

// Takes what the driver API loads: such a wrapper, a bare container, machine code, or text that ends in a zero.
EmbeddedPtx read_image(const void* image);

// Cuts text before each `.version` but the first.
std::vector<std::string_view> units_of(std::string_view text);

// Reads one unit's container, never beyond `bytes`. Of several texts it takes the newest that is modelled, or failing
// that the oldest.
EmbeddedPtx read_container(std::span<const std::byte> bytes);

}  // namespace warpgrind::ptx
