#pragma once

#include "cpu/program/program.h"
#include "cpu/program/special_registers.h"

namespace warpgrind::cpu {

// For the pool's prologues, the frame of `registers` is the pool too.
void run_prologue(const Prologue& prologue, Registers registers, const Position& position);

}  // namespace warpgrind::cpu
