// The code that checks a function's accesses: comparisons in the fast copy of a stretch, and its whole slow copy.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/instrument/check_plan.h"
#include "gpu/instrument/counted_loop.h"
#include "gpu/instrument/emitter.h"

namespace warpgrind::gpu {

class AccessChecks {
 public:
  // Adds the hints that the function wants to `kernel`, and emits what must come before its first instruction.
  AccessChecks(Emitter& out, Instrumented& kernel);

  // To be called around each instruction, in order.
  void before(uint32_t position);
  void after(uint32_t position);
  // Emits an instruction that is in no stretch, behind checks of its own. False where it needs none.
  bool emit_irregular(uint32_t position);
  // Emits the branch that closes a counted loop. False for any other instruction.
  bool emit_end_of_loop(uint32_t position);
  // After the function's last instruction.
  void emit_slow_copies();

 private:
  struct Limits : FoundObject {
    bool is_aligned = false;  // The source is aligned for the access, if any address is within.
  };
  struct Lookup {
    Limits limits;
    bool is_generic = false;
  };
  struct LoopEnd {
    uint32_t branch = 0;
    // Labels.
    std::string checked_turn;
    std::string after;
  };
  using Copies = std::map<uint32_t, std::string>;  // By position: the register with an early copy of the result.

  void emit_point(uint32_t point, const std::vector<Check>& checks);
  // Sets the predicate `fails` unless the check holds where its first access is at `address`.
  void compare(const Check& check, const std::string& address, const Limits& limits, const std::string& fails);
  void take_sample(const Access& access, const std::string& address);
  std::string address_in(const Access& access, const Emitter::Substitutes& substitutes);
  std::string early_address(const Access& access, uint32_t point, Copies& copies);
  void compute_early(uint32_t reg, uint32_t used_at, uint32_t point, Copies& copies, Emitter::Substitutes& substitutes);

  void emit_bare_loop(uint32_t begin, const CountedLoop& loop);
  std::string count_later_turns(uint32_t begin, const CountedLoop& loop, const std::string& fails, Copies& copies);
  std::string distance_of_last_turn(const CountedLoop::Walk& walk, const std::string& later_turns,
                                    const std::string& fails);

  Limits limits_for(const Access& access, const std::string& address);
  Limits new_limits(ptx::Type type = ptx::Type::b64);
  Limits private_limits(const Access& access, const std::string& address);
  Limits hinted_limits(const Access& access);
  void look_up(const std::string& address, const Lookup& lookup);
  void look_up_results(uint32_t position);

  void emit_slowly(const Stretch& stretch, uint32_t position);
  uint64_t add_probe(const Access& access);
  void decide(const Access& access, const std::string& bytes, const std::string& is_good);
  void emit_unless_bad(const ptx::Instruction& instruction, const std::string& is_good, const std::string& next);

  void note_lookup(const Access& access);
  std::string reach_of(const Access& access);
  std::string check_in_place(const Access& access);

  Emitter& out_;
  std::vector<Hint>& hints_;
  bool takes_samples_;
  std::vector<Stretch> stretches_;
  std::multimap<uint32_t, Access> irregular_;
  std::map<uint32_t, CountedLoop> loops_;
  std::optional<LoopEnd> end_of_loop_;
  size_t current_ = 0;
  // What decides an irregular access whose comparisons have failed. It is kept out of the way, with the slow copies.
  std::vector<std::function<void()>> detours_;
  std::map<uint32_t, Lookup> lookups_;  // By the register that a pointer is loaded into.
};

}  // namespace warpgrind::gpu
