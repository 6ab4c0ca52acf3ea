// Which object each register points into, found by following arithmetic without regard to control flow.
//
// For global memory this is only a guess at which bounds to try first: allocations lie far apart, so the address itself
// decides where the guess fails. Shared and local variables lie side by side, so there it must be right, and a value
// that may mix the addresses of two is `tainted`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/declarations.h"
#include "ptx/frame.h"

namespace warpgrind::gpu {

struct Source {
  enum class Kind : uint8_t {
    unset,
    integer,
    parameter,  // `index` is a byte offset in the kernel's arguments.
    loaded,     // The value that one instruction gives register `index`.
    variable,   // For a local one, `index` is a part of the function's frame.
    mixed,
    tainted,
  };

  Kind kind = Kind::unset;
  uint32_t index = 0;
  const ptx::Variable* variable = nullptr;

  bool is_in(ptx::Space space) const { return kind == Kind::variable && variable->space == space; }
  bool is_private() const { return is_in(ptx::Space::shared) || is_in(ptx::Space::local); }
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

  // For a source that is a variable.
  uint64_t size_of(const Source& source) const;
  uint32_t alignment_of(const Source& source) const;

  const ptx::Frame& frame() const { return frame_; }
  // The parts of the frame whose address may get to where it cannot be followed.
  const std::vector<uint32_t>& stray_locals() const { return stray_locals_; }

 private:
  void find_stray_locals();
  Provenance of_local(ptx::Frame::Place place) const;
  Provenance of_variable(const ptx::Variable* variable, int64_t offset) const;
  Provenance result_of(const ptx::Instruction& instruction, size_t part, uint32_t target) const;
  Provenance loaded_by(const ptx::Instruction& instruction, size_t part, uint32_t target) const;

  const Declarations& module_;
  const ptx::Function& function_;
  const Kernel& kernel_;
  const ptx::Frame frame_;
  std::vector<Provenance> registers_;
  std::vector<uint32_t> stray_locals_;
};

}  // namespace warpgrind::gpu
