// PTX ISA, "Special Registers".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cpu/program/program.h"
#include "model/launch.h"

namespace warpgrind::cpu {

struct Position {
  const Launch& launch;
  Address grid_workspace = 0;  // Zero unless the launch is cooperative.
  uint64_t block = 0;
  uint32_t warp = 0;
};

// One that never changes while a thread runs.
struct SpecialRegister {
  std::string_view name;
  Tier tier;
  uint32_t (*value)(const Position& position, uint32_t lane);
};

std::optional<uint32_t> find_special_register(std::string_view name);
const SpecialRegister& special_register(uint32_t index);

}  // namespace warpgrind::cpu
