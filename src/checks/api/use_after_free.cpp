#include "checks/api/checks.h"
#include "checks/wording.h"

namespace warpgrind::checks {
namespace {

Finding use_after_free(const Allocation& allocation, const Text& who, bool is_write, const HostStack& stack) {
  Finding finding{.kind = Kind::use_after_free, .stack = stack_of(stack)};
  const Text use = compose("{} {} {}", who, reads_or_writes(is_write), phrase_for(allocation, finding));
  finding.message = use + " after it was freed";
  finding.label = compose("{} freed memory", reads_or_writes(is_write));
  add_free_place(allocation, finding);
  finding.help =
      "free it after its last use; where a destructor frees it, look for a copy of its owner, such as a kernel "
      "argument passed by value";
  explain_if_unborn(allocation, use, finding);
  return finding;
}

}  // namespace

std::optional<Finding> check_not_freed(const ApiCall& call, const Operand& operand) {
  if (!operand.allocation || !operand.allocation->freed) return std::nullopt;
  return use_after_free(*operand.allocation, compose("`{}`", call.name), operand.is_write, call.stack);
}

Finding host_use_after_free(const Allocation& allocation, const host::Crash& crash) {
  return use_after_free(allocation, "host code", crash.is_write, crash.stack);
}

}  // namespace warpgrind::checks
