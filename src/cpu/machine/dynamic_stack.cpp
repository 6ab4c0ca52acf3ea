#include "cpu/machine/dynamic_stack.h"

#include <algorithm>

namespace warpgrind::cpu {
namespace {

uint32_t words_in(uint64_t size) { return (size + 3) / 4; }

}  // namespace

DynamicStack::Piece::Piece(const Site* site, uint32_t size)
    : variable{std::make_shared<MemoryObject>(
          MemoryObject{.kind = MemoryKind::local, .size = size, .allocated_on_device = site})},
      memory(words_in(size)) {}

DynamicStack::Piece& DynamicStack::take(const Site* site, uint32_t size, LaneMask lanes) {
  const auto spare = std::ranges::find_if(pieces_, [&](const Piece& piece) {
    const MemoryObject& object = *piece.variable.object;
    return piece.lanes == 0 && object.size == size && object.allocated_on_device == site;
  });
  Piece& piece = spare != pieces_.end() ? *spare : pieces_.emplace_back(site, size);
  piece.lanes = lanes;
  piece.mark = taken_++;
  piece.memory.mark_unwritten(0, words_in(size), lanes);
  return piece;
}

bool DynamicStack::give_back(Address address, uint32_t lane) {
  const auto piece = std::ranges::find(pieces_, address, &Piece::address);
  if (piece == pieces_.end() || !has_lane(piece->lanes, lane)) return false;
  piece->lanes &= ~lane_bit(lane);
  return true;
}

uint64_t DynamicStack::bytes_held_by(uint32_t lane) const {
  uint64_t bytes = 0;
  for (const Piece& piece : pieces_) bytes += has_lane(piece.lanes, lane) ? piece.variable.object->size : 0;
  return bytes;
}

}  // namespace warpgrind::cpu
