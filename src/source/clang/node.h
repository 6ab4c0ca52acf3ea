// Clang's AST through libclang's C interface, which is stable across releases and quick to compile.
#pragma once

#include <clang-c/Index.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

std::string take_string(CXString text);
// Where the user wrote it: in a macro's argument, or else where the macro is used.
Frame place_of(CXSourceLocation location);

class Type {
 public:
  Type() : Type(CXType{}) {}
  explicit Type(CXType type) : written_(type), type_(clang_getCanonicalType(type)) {}

  std::string name() const;  // Without `const`.
  int64_t size() const;      // Zero where it is unknown.
  bool is_pointer() const { return type_.kind == CXType_Pointer; }
  bool is_array() const { return clang_getArrayElementType(type_).kind != CXType_Invalid; }
  bool is_integer() const { return type_.kind >= CXType_Char_U && type_.kind <= CXType_Int128; }
  bool is_floating() const { return type_.kind == CXType_Float || type_.kind == CXType_Double; }
  bool is_const() const { return clang_isConstQualifiedType(type_) != 0; }
  bool holds_pointer() const;

  int64_t length() const { return clang_getArraySize(type_); }  // Negative unless it is a constant array.
  Type target() const;                                          // Of a pointer or an array.
  Type innermost() const { return is_array() ? target().innermost() : *this; }
  Type template_argument() const { return Type(clang_Type_getTemplateArgumentAsType(type_, 0)); }
  // "vector" for any `std::vector`, and so on.
  std::string class_name() const { return take_string(clang_getCursorSpelling(clang_getTypeDeclaration(type_))); }

 private:
  CXType written_;
  CXType type_;
};

// Every query is safe on the null node.
class Node {
 public:
  Node() = default;
  explicit Node(CXCursor cursor) : cursor_(cursor) {}
  explicit operator bool() const { return clang_isInvalid(cursor_.kind) == 0; }
  bool operator==(const Node& other) const { return clang_equalCursors(cursor_, other.cursor_) != 0; }
  CXCursor cursor() const { return cursor_; }

  bool is(auto... kinds) const { return ((cursor_.kind == kinds) || ...); }
  bool is_expression() const { return clang_isExpression(cursor_.kind) != 0; }
  bool is_function() const;
  bool is_operator(CXBinaryOperatorKind kind) const { return clang_getCursorBinaryOperatorKind(cursor_) == kind; }
  bool is_operator(CXUnaryOperatorKind kind) const { return clang_getCursorUnaryOperatorKind(cursor_) == kind; }
  bool has(CXCursorKind attribute) const;
  bool is_users() const;

  std::string name() const { return take_string(clang_getCursorSpelling(cursor_)); }
  Type type() const { return Type(clang_getCursorType(cursor_)); }
  Node referenced() const { return Node(clang_getCursorReferenced(cursor_)); }
  Node definition() const { return Node(clang_getCursorDefinition(cursor_)); }
  Node initializer() const { return Node(clang_Cursor_getVarDeclInitializer(cursor_)); }
  Node argument(int index) const { return Node(clang_Cursor_getArgument(cursor_, index)); }
  int argument_count() const { return clang_Cursor_getNumArguments(cursor_); }
  std::vector<Node> children() const;
  Node child(size_t index) const;
  Node last_child() const;
  // All descendants, each before its own.
  void walk(const std::function<void(Node node, Node parent)>& visit) const;

  Node bare() const;    // Without parentheses and implicit conversions.
  Node uncast() const;  // Nor explicit ones.
  // The variable or field that an expression names, if it does no more than that.
  Node variable() const;
  std::optional<int64_t> integer() const;
  std::optional<double> floating() const;

  Frame place() const { return place_of(clang_getCursorLocation(cursor_)); }
  Frame start() const { return place_of(clang_getRangeStart(clang_getCursorExtent(cursor_))); }
  Frame end() const { return place_of(clang_getRangeEnd(clang_getCursorExtent(cursor_))); }
  // An expression as the user wrote it, macros unexpanded.
  std::string text() const;
  // The source from the node's first token on, inside a macro's definition if it comes from one.
  std::string_view spelling() const;
  // Equal for all uses of one declaration, and for all expansions of one literal in a macro.
  std::string identity() const;

 private:
  CXCursor cursor_ = clang_getNullCursor();
};

}  // namespace warpgrind::source
