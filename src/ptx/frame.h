// The compiler packs all locals of a function into one gapless depot. This takes it apart again, so that each local
// has bounds of its own: the debug sections give the extents of named ones, and any other begins at an offset whose
// address the code takes.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"

namespace warpgrind::ptx {

class Frame {
 public:
  struct Part {
    uint32_t variable = 0;  // Index in `Function::variables`.
    int64_t begin = 0;      // Offsets from here on lead to this part.
    int64_t start = 0;      // Its first byte. A nameless part may start a little earlier, to keep its alignment.
    uint64_t size = 0;
    const SourceVariable* source = nullptr;
  };
  struct Place {
    uint32_t variable = 0;
    int64_t offset = 0;
  };

  explicit Frame(const Function& function);

  // By variable, then offset.
  const std::vector<Part>& parts() const { return parts_; }
  // The index of the part there. The variable must be in local space.
  uint32_t part_at(Place place) const;
  // The depot whose address a register such as `%SP` holds.
  std::optional<uint32_t> depot_in(const Operand& operand) const;
  // What an instruction that adds a constant to such a register points to.
  std::optional<Place> taken_by(const Instruction& instruction) const;

 private:
  void split(const Function& function, uint32_t variable);

  std::unordered_map<uint32_t, uint32_t> depot_by_register_;
  std::vector<Part> parts_;
};

}  // namespace warpgrind::ptx
