// The code that checks a function's accesses: comparisons in the fast copy of a stretch, and its whole slow copy.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/instrument/check_plan.h"
#include "gpu/instrument/emitter.h"

namespace warpgrind::gpu {

class AccessChecks {
 public:
  // Adds the hints that the function wants to `kernel`, and emits what must come before its first instruction.
  AccessChecks(Emitter& out, Instrumented& kernel);

  // To be called around each instruction, in order.
  void before(uint32_t position);
  void after(uint32_t position);
  // After the function's last instruction.
  void emit_slow_copies();

 private:
  // Registers with the first address and the one past the last.
  struct Limits {
    std::string begin;
    std::string end;
    bool is_aligned = false;  // The source is aligned for the access, if any address is within.
  };
  struct Lookup {
    Limits limits;
    bool is_generic = false;
  };
  using Copies = std::map<uint32_t, std::string>;  // By position: the register with an early copy of the result.

  void emit_point(uint32_t point, const std::vector<Check>& checks);
  void take_sample(const Access& access, const std::string& address);
  std::string address_in(const Access& access, const Emitter::Substitutes& substitutes);
  std::string early_address(const Access& access, uint32_t point, Copies& copies);
  void compute_early(uint32_t reg, uint32_t used_at, uint32_t point, Copies& copies, Emitter::Substitutes& substitutes);

  Limits limits_for(const Access& access, const std::string& address);
  Limits limits_of_shared(const Access& access);
  Limits hinted_limits(const Access& access);
  void look_up(const std::string& address, const Lookup& lookup);
  void look_up_results(uint32_t position);

  void emit_slowly(const Stretch& stretch, uint32_t position);
  uint64_t add_probe(const Access& access);
  std::string decide(const Access& access);

  Emitter& out_;
  std::vector<Hint>& hints_;
  bool takes_samples_;
  std::vector<Stretch> stretches_;
  size_t current_ = 0;
  std::map<uint32_t, Lookup> lookups_;  // By the register that a pointer is loaded into.
};

}  // namespace warpgrind::gpu
