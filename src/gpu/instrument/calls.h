// Calls, and whatever else ends a thread with a message.
//
// A device function is passed the context. A pointer to one is turned into this module's copy of the function. The
// driver's own functions, such as `vprintf`, are replaced by routines that report to the host.
#pragma once

#include <map>
#include <string>

#include "gpu/instrument/emitter.h"

namespace warpgrind::gpu {

// The array of the functions in `Declarations::address_taken_functions`.
inline constexpr std::string_view function_table_name = "$functions";

class Calls {
 public:
  Calls(Emitter& out, Instrumented& kernel);

  // Gives false where the instruction is none of these.
  bool emit(uint32_t position);
  // A parameter of a replaced call is held in a register instead.
  bool is_replaced(uint32_t variable) const { return replaced_.contains(variable); }

 private:
  struct Passed {
    std::string holder;
    const ptx::Operand* value = nullptr;  // The latest that was stored.
  };

  bool move_replaced(const ptx::Instruction& instruction);
  void resolve_callee(const ptx::Instruction& call);
  void call_own(const ptx::Instruction& call);
  void call_library(uint32_t position);
  void print(uint32_t position, const Passed& format, const Passed& buffer, const std::string& result);
  void stop(const ptx::Instruction& instruction, Probe probe, const std::string& value = "0");
  void stop(uint64_t site, const std::string& value);

  Emitter& out_;
  Instrumented& kernel_;
  std::map<uint32_t, Passed> replaced_;    // By variable.
  std::map<uint32_t, uint32_t> indirect_;  // From where a call's passing of arguments starts, to the call.
  std::string callee_;
};

}  // namespace warpgrind::gpu
