#include "cpu/ops/rules.h"

#include <algorithm>

namespace warpgrind::cpu {

const std::vector<Rule>& all_rules() {
  static const auto* const rules = [] {
    auto* all = new std::vector<Rule>;
    for (const auto family : {
             control_rules,
             data_movement_rules,
             stack_rules,
             atomic_rules,
             synchronization_rules,
             mbarrier_rules,
             warp_rules,
             async_copy_rules,
             matrix_rules,
             texture_rules,
             surface_rules,
         }) {
      all->insert(all->end(), family().begin(), family().end());
    }
    std::ranges::sort(*all, {}, &Rule::opcode);
    return all;
  }();
  return *rules;
}

const Rule* find_rule(std::string_view opcode) {
  const auto rule = std::ranges::lower_bound(all_rules(), opcode, {}, &Rule::opcode);
  return rule != all_rules().end() && rule->opcode == opcode ? &*rule : nullptr;
}

}  // namespace warpgrind::cpu
