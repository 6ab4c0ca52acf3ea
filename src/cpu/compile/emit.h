#pragma once

#include <cstdint>
#include <map>

#include "cpu/base/options.h"
#include "cpu/ir/ir.h"

namespace warpgrind::cpu {

// Turns functions into the routines of one program.
class ProgramEmitter {
 public:
  ProgramEmitter(Program& program, const Options& options, bool is_debug_code)
      : program_(program), options_(options), is_debug_code_(is_debug_code) {}

  // The immediate of each direct call must be a routine's index. Uses `function` up.
  void emit(ir::Function& function, uint32_t routine, std::string_view name);
  void finish();

 private:
  class RoutineEmitter;

  Slot new_pool_slot(bool wide);

  Program& program_;
  const Options& options_;
  bool is_debug_code_;
  std::map<ir::ValueInfo, Slot> pool_leaves_;
};

}  // namespace warpgrind::cpu
