// A constant index outside a local array of device code. The compiler turns it into a plain offset among the thread's
// locals, where it can be told from an access to the neighbour no more.
//
// Clang's own warning decides whether the access can be reached and is evaluated. Templates are left out, since one
// body may serve arrays of several lengths behind a condition that only the run decides.
#include <fmt/core.h>

#include <algorithm>

#include "finding/compose.h"
#include "source/clang/checks.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

// The local variable that holds the array itself, not a pointer to it.
Node local_holder_of(Node array) {
  const bool is_part = array.is(CXCursor_ArraySubscriptExpr, CXCursor_MemberRefExpr);
  if (is_part) return array.child(0).bare().type().is_pointer() ? Node() : local_holder_of(array.child(0).bare());
  const Node variable = array.variable();
  const bool is_local = variable.is(CXCursor_VarDecl) && clang_Cursor_hasVarDeclGlobalStorage(variable.cursor()) == 0;
  return is_local ? variable : Node();
}

std::optional<Finding> judge(Node subscript, const std::string& function) {
  const Node array = subscript.child(0).bare();
  const int64_t length = array.type().length();
  const std::optional<int64_t> index = subscript.child(1).integer();
  const Node holder = local_holder_of(array);
  // The run sees any index outside a whole array that is not local, but no constant one outside a row.
  const bool is_row = array.is(CXCursor_ArraySubscriptExpr) && length > 1;
  if ((!holder && !is_row) || length < 0 || !index || (*index >= 0 && *index < length)) return std::nullopt;
  Frame place = subscript.start();
  place.function = function;
  const std::string name = array.text();
  Finding finding{
      .kind = Kind::out_of_bounds,
      .message = compose("index {} is outside {} `{}`, which has {}", *index, holder ? "local array" : "row", name,
                         Text::quantity(counted(length, "element"))),
      .label =
          fmt::format("`{}[{}]` lies {} of the array", name, *index, *index < 0 ? "before the start" : "past the end"),
      .stack = {place},
      .notes = {"found in the source: this is wrong whenever the line is reached"},
      .help = *index == length && length > 0 ? fmt::format("the last element is `{}[{}]`", name, length - 1) : ""};
  if (holder)
    finding.related = {{fmt::format("`{}` is declared here", holder.name()), {holder.place()}, Role::declaration}};
  if (!holder) finding.subject = {Subject::Space::none, std::string(word_at(name, 0))};
  return finding;
}

}  // namespace

std::vector<Finding> constant_overruns(const Program& program, const std::vector<Frame>& warned) {
  std::vector<Finding> findings;
  if (warned.empty()) return findings;
  for (const Node& function : program.declarations) {
    if (function.is(CXCursor_FunctionTemplate) || !runs_on_device(function)) continue;
    function.walk([&](Node node, Node parent) {
      // Only accesses count: a pointer may stray and come back.
      if (!node.is(CXCursor_ArraySubscriptExpr) || parent.is_operator(CXUnaryOperator_AddrOf)) return;
      if (std::ranges::find(warned, node.start()) == warned.end()) return;
      if (std::optional<Finding> finding = judge(node, function.name())) findings.push_back(std::move(*finding));
    });
  }
  return findings;
}

}  // namespace warpgrind::source
