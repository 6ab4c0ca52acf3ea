#include <algorithm>

#include "source/clang/checks.h"

namespace warpgrind::source {
namespace {

using Role = Symbol::Role;

constexpr int64_t max_static_shared_bytes = 48 << 10;
constexpr int64_t max_constant_bytes = 64 << 10;

Symbol symbol_of(Role role, Node node, Node function, const Frame& end = {}) {
  Frame place = node.place();
  place.function = function.name();
  // An extent ends after its last character.
  return {role, node.name(), place, end.line, end.column > 0 ? end.column - 1 : 0};
}

void add_locals(Node scope, Node function, Outline& outline) {
  for (const Node& child : scope.children()) {
    if (child.is(CXCursor_ParmDecl) && clang_isCursorDefinition(function.cursor()) != 0) {
      outline.push_back(symbol_of(Role::local_variable, child, function, scope.end()));
    }
    for (const Node& variable : child.is(CXCursor_DeclStmt) ? child.children() : std::vector<Node>()) {
      if (variable.is(CXCursor_VarDecl)) {
        outline.push_back(symbol_of(Role::local_variable, variable, function, scope.end()));
      }
    }
    if (!child.is_expression() || child.is(CXCursor_LambdaExpr)) add_locals(child, function, outline);
  }
}

void add_assembler_doubts(Node function, Outline& outline) {
  int64_t shared_bytes = 0;
  function.walk([&](Node node, Node /*parent*/) {
    if (node.is(CXCursor_VarDecl) && node.has(CXCursor_CUDASharedAttr)) {
      shared_bytes += node.type().size();
      if (shared_bytes > max_static_shared_bytes) {
        outline.push_back(symbol_of(Role::oversized_shared_array, node, function));
      }
    }
    const Node callee = node.is(CXCursor_CallExpr) ? node.referenced() : Node();
    const std::string name = callee.name();
    if (callee.is_function() && callee.is_users() && !callee.definition() && callee.has(CXCursor_CUDADeviceAttr)) {
      outline.push_back(symbol_of(Role::undefined_device_call, node, function));
    } else if (!callee.is_users() && (name == "__ballot" || name == "__any" || name == "__all")) {
      outline.push_back(symbol_of(Role::maskless_vote, node, function));
    }
  });
}

void add_oversized_constants(const Program& program, Outline& outline) {
  int64_t bytes = 0;
  for (const Node& variable : program.declarations) {
    if (!variable.has(CXCursor_CUDAConstantAttr) || !variable.is(CXCursor_VarDecl)) continue;
    bytes += variable.type().size();
    if (bytes > max_constant_bytes) outline.push_back(symbol_of(Role::oversized_constant_array, variable, Node()));
  }
}

}  // namespace

Outline outline_of(const Program& program) {
  Outline outline;
  for (const Node& function : program.declarations) {
    if (!function.is_function()) continue;
    const Role role = function.has(CXCursor_CUDAGlobalAttr) ? Role::kernel
                      : runs_on_device(function)            ? Role::device_function
                                                            : Role::host_function;
    outline.push_back(
        symbol_of(role, function, function, function.has(CXCursor_CompoundStmt) ? function.end() : Frame()));
    add_locals(function, function, outline);
  }
  for (const Node& function : program.functions) {
    if (runs_on_device(function)) add_assembler_doubts(function, outline);
  }
  add_oversized_constants(program, outline);
  return outline;
}

}  // namespace warpgrind::source
