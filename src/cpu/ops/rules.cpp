#include "cpu/ops/rules.h"

#include <algorithm>

namespace warpgrind::cpu {

const InstructionSet& instruction_set() {
  static const auto* const set = [] {
    auto* made = new InstructionSet{{}, mark_stack, restore_stack, gather_whole_warp, find_clock};
    for (const auto family : {
             control_rules,
             data_movement_rules,
             stack_rules,
             atomic_rules,
             synchronization_rules,
             mbarrier_rules,
             cluster_rules,
             tensor_map_rules,
             warpgroup_rules,
             warp_rules,
             async_copy_rules,
             matrix_rules,
             texture_rules,
             surface_rules,
         }) {
      made->rules.insert(made->rules.end(), family().begin(), family().end());
    }
    std::ranges::sort(made->rules, {}, &Rule::opcode);
    return made;
  }();
  return *set;
}

}  // namespace warpgrind::cpu
