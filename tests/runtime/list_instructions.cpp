// Prints the CPU machine's instruction tables for docs/support.md: family and syntax, with a tab between.
#include <fmt/core.h>

#include "cpu/isa/semantics.h"
#include "cpu/ops/rules.h"

int main() {
  using namespace warpgrind::cpu;
  for (const Rule& rule : instruction_set().rules) fmt::print("\t{}\n", rule.opcode);
  for (const FormSummary& form : form_summaries()) fmt::print("{}\t{}\n", form.family, form.syntax);
}
