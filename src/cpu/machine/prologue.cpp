#include "cpu/machine/prologue.h"

#include <algorithm>
#include <cstring>

#include "cpu/machine/register_shadow.h"

namespace warpgrind::cpu {
namespace {

uint64_t parameter_value(const Seed& seed, const Launch& launch) {
  uint64_t value = 0;
  std::memcpy(&value, launch.arguments.data() + seed.index, seed.parameter_size());
  return seed.parameter_is_signed() ? sign_extend(value, seed.parameter_size()) : value;
}

}  // namespace

void run_prologue(const Prologue& prologue, Registers registers, const Position& position) {
  for (const Seed& seed : prologue.seeds) {
    uint64_t value = seed.bits;
    if (seed.source == Seed::Source::parameter) value = parameter_value(seed, position.launch);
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
