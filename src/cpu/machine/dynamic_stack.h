// What the lanes of one warp have got from `alloca`. Each piece is a local object with bounds of its own.
#pragma once

#include <cstdint>
#include <list>

#include "cpu/machine/local_memory.h"

namespace warpgrind::cpu {

class DynamicStack {
 public:
  struct Piece {
    Piece(const Site* site, uint32_t size);

    LocalVariable variable;
    LocalMemory memory;
    Address address = 0;  // Left to the warp, which numbers its objects.
    LaneMask lanes = 0;   // Those that hold it.
    uint64_t mark = 0;    // `DynamicStack::mark()` just before they took it.
  };

  // Unwritten. A piece that no lane holds is used again.
  Piece& take(const Site* site, uint32_t size, LaneMask lanes);
  // False where the lane does not hold that piece. Its bytes stay until it is taken again.
  bool give_back(Address address, uint32_t lane);
  uint64_t bytes_held_by(uint32_t lane) const;

  // A place to go back to: `release` frees all that the lanes have taken since.
  uint64_t mark() const { return taken_; }
  void release(LaneMask lanes, uint64_t mark) {
    for (Piece& piece : pieces_) piece.lanes &= piece.mark >= mark ? ~lanes : all_lanes;
  }

 private:
  std::list<Piece> pieces_;
  uint64_t taken_ = 0;
};

}  // namespace warpgrind::cpu
