#include "cpu/machine/prologue.h"

#include <algorithm>
namespace warpgrind::cpu {

void run_prologue(const Prologue& prologue, Registers registers, const Position& position) {
  for (const Seed& seed : prologue.seeds) {
    uint64_t value = seed.bits;
    if (seed.source == Seed::Source::parameter) value = seed.parameter_value(position.launch);
    if (seed.source == Seed::Source::special) {
      const SpecialRegister& special = special_register(seed.index);
      if (special.tier == Tier::warp) {
        for (uint32_t lane = 0; lane < warp_size; ++lane) {
          registers.result<uint32_t>(seed.target.slot)[lane] = special.value(position, lane);
        }
        continue;
      }
      value = special.value(position, 0);
    }
    if (seed.target.wide) {
      std::fill_n(registers.result<uint64_t>(seed.target.slot), warp_size, value);
    } else {
      std::fill_n(registers.result<uint32_t>(seed.target.slot), warp_size, static_cast<uint32_t>(value));
    }
  }
  for (const Op& op : prologue.ops) op.run(&op, registers);
}

}  // namespace warpgrind::cpu
