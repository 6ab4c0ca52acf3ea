// Which object each register points into, found by following arithmetic without regard to control flow.
//
// For global memory this is only a guess at which bounds to try first: allocations lie far apart, so the address itself
// decides where the guess fails. Shared variables lie side by side and only this tells them apart, so a value that may
// mix the addresses of two is `tainted`, and is held to the block's shared memory as a whole.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/declarations.h"
#include "ptx/module.h"

namespace warpgrind::gpu {

struct Source {
  enum class Kind : uint8_t {
    unset,
    integer,
    parameter,  // `index` is a byte offset in the kernel's arguments.
    loaded,     // The value that one instruction gives register `index`.
    variable,
    mixed,
    tainted,
  };

  Kind kind = Kind::unset;
  uint32_t index = 0;
  const ptx::Variable* variable = nullptr;

  bool is_in(ptx::Space space) const { return kind == Kind::variable && variable->space == space; }
  bool operator==(const Source&) const = default;
};

struct Range {
  uint64_t least = 0;
  uint64_t most = 0;

  bool operator==(const Range&) const = default;
};

// A value is its source plus an offset. An integer is all offset.
struct Provenance {
  static constexpr uint32_t most_alignment = 256;

  Source source;
  uint32_t alignment = most_alignment;  // Divides the offset.
  std::optional<Range> offset;          // Below 2^31.
  uint32_t stride = 0;                  // The smallest constant that an index in it is multiplied by, or 0.
  bool is_global = false;               // The compiler has treated it as a pointer to global memory.

  uint32_t rounded_to = 0;  // Not 0 for an address that has just been rounded down to a multiple of this.

  bool is_exact() const { return offset && offset->least == offset->most; }
  bool operator==(const Provenance&) const = default;
};

class Provenances {
 public:
  // `kernel` lays out the parameters where `function` is a kernel.
  Provenances(const Declarations& module, const ptx::Function& function, const Kernel& kernel);

  // For an address, that of the byte that it names.
  Provenance of(const ptx::Operand& operand) const;

 private:
  Provenance of_variable(const ptx::Variable* variable, int64_t offset) const;
  Provenance result_of(const ptx::Instruction& instruction, size_t part, uint32_t target) const;
  Provenance loaded_by(const ptx::Instruction& instruction, size_t part, uint32_t target) const;

  const Declarations& module_;
  const ptx::Function& function_;
  const Kernel& kernel_;
  std::vector<Provenance> registers_;
};

}  // namespace warpgrind::gpu
