// Prints the CPU machine's instruction tables for docs/support.md: family, syntax and types, separated by tabs.
#include <fmt/core.h>

#include "cpu/isa/semantics.h"
#include "cpu/ops/rules.h"

int main() {
  using namespace warpgrind::cpu;
  for (const Rule& rule : instruction_set().rules) fmt::print("\t{}\t\n", rule.opcode);
  for (const FormSummary& form : form_summaries()) fmt::print("{}\t{}\t{}\n", form.family, form.syntax, form.types);
}
