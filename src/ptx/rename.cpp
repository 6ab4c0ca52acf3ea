#include "ptx/rename.h"

namespace warpgrind::ptx {
namespace {

void rename(std::string& name, const Renaming& renaming) {
  if (const auto found = renaming.find(name); found != renaming.end()) name = found->second;
}

void rename_in(std::vector<Operand>& operands, const Renaming& renaming) {
  for (Operand& operand : operands) {
    if (operand.kind == Operand::Kind::symbol) rename(operand.name, renaming);
    rename_in(operand.parts, renaming);
  }
}

void rename_in(std::vector<Variable>& variables, const Renaming& renaming) {
  for (Variable& variable : variables) {
    for (Relocation& relocation : variable.relocations) rename(relocation.symbol, renaming);
  }
}

}  // namespace

void rename_uses(Module& module, const Renaming& renaming) {
  if (renaming.empty()) return;
  rename_in(module.variables, renaming);
  for (Function& function : module.functions) {
    rename_in(function.variables, renaming);
    for (Instruction& instruction : function.instructions) rename_in(instruction.operands, renaming);
  }
}

}  // namespace warpgrind::ptx
