#include "source/clang/program.h"

#include <algorithm>
#include <map>

namespace warpgrind::source {
namespace {

void collect(Node scope, bool in_template, Program& program) {
  for (const Node& node : scope.children()) {
    if (!node.is_users()) continue;
    if (node.is_function() || node.is(CXCursor_VarDecl)) {
      program.declarations.push_back(node);
      const bool is_written_out = node.is_function() && !in_template && !node.is(CXCursor_FunctionTemplate);
      if (is_written_out && clang_isCursorDefinition(node.cursor()) != 0) program.functions.push_back(node);
    } else if (clang_isDeclaration(node.cursor().kind) != 0) {
      collect(node, in_template || node.is(CXCursor_ClassTemplate, CXCursor_ClassTemplatePartialSpecialization),
              program);
    }
  }
}

}  // namespace

Program::Program(CXTranslationUnit unit) {
  collect(Node(clang_getTranslationUnitCursor(unit)), false, *this);
  functions = functions_reached_from(std::move(functions));
}

std::vector<Node> functions_reached_from(std::vector<Node> roots) {
  std::map<unsigned, std::vector<Node>> seen;
  const auto is_new = [&](const Node& function) {
    std::vector<Node>& alike = seen[clang_hashCursor(function.cursor())];
    if (std::ranges::find(alike, function) != alike.end()) return false;
    alike.push_back(function);
    return true;
  };
  std::erase_if(roots, [&](const Node& root) { return !is_new(root); });
  for (size_t i = 0; i < roots.size(); ++i) {
    Node(roots[i]).walk([&](Node node, Node /*parent*/) {
      if (!node.is(CXCursor_CallExpr, CXCursor_DeclRefExpr)) return;
      const Node callee = node.referenced().definition();
      if (callee.is_function() && callee.is_users() && is_new(callee)) roots.push_back(callee);
    });
  }
  return roots;
}

bool runs_on_device(Node function) {
  return function.has(CXCursor_CUDAGlobalAttr) || function.has(CXCursor_CUDADeviceAttr);
}

}  // namespace warpgrind::source
