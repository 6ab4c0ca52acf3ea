#include "source/clang/node.h"

#include <algorithm>
#include <memory>

#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

struct Offset {
  CXFile file = nullptr;
  unsigned bytes = 0;
};

Offset offset_of(CXSourceLocation location, decltype(clang_getFileLocation) resolve = clang_getFileLocation) {
  Offset offset;
  resolve(location, &offset.file, nullptr, nullptr, &offset.bytes);
  return offset;
}

std::string_view source_from(CXCursor cursor, Offset offset) {
  if (offset.file == nullptr) return {};
  size_t size = 0;
  const char* contents = clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), offset.file, &size);
  return contents != nullptr && offset.bytes < size ? std::string_view(contents, size).substr(offset.bytes) : "";
}

using Evaluation = std::unique_ptr<void, decltype(&clang_EvalResult_dispose)>;

Evaluation evaluate(const Node& node, CXEvalResultKind kind) {
  Evaluation result(node.is_expression() ? clang_Cursor_Evaluate(node.cursor()) : nullptr, clang_EvalResult_dispose);
  if (result && clang_EvalResult_getKind(result.get()) != kind) result.reset();
  return result;
}

}  // namespace

std::string take_string(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = characters != nullptr ? characters : "";
  clang_disposeString(text);
  return copy;
}

Frame place_of(CXSourceLocation location) {
  Frame frame;
  CXFile file = nullptr;
  clang_getFileLocation(location, &file, &frame.line, &frame.column, nullptr);
  frame.file = take_string(clang_getFileName(file));
  if (frame.file.starts_with("./")) frame.file.erase(0, 2);
  return frame;
}

std::string Type::name() const {
  if (written_.kind == CXType_Invalid) return {};
  const auto spell = [](CXType type) { return take_string(clang_getTypeSpelling(clang_getUnqualifiedType(type))); };
  // A container's `value_type` tells the user nothing.
  return spell(written_).ends_with("value_type") ? spell(type_) : spell(written_);
}

int64_t Type::size() const {
  if (type_.kind == CXType_Invalid || type_.kind == CXType_Void) return 0;
  return std::max<int64_t>(clang_Type_getSizeOf(type_), 0);
}

bool Type::holds_pointer() const {
  bool found = innermost().is_pointer();
  clang_Type_visitFields(
      innermost().type_,
      [](CXCursor field, CXClientData data) {
        *static_cast<bool*>(data) |= Node(field).type().holds_pointer();
        return CXVisit_Continue;
      },
      &found);
  return found;
}

Type Type::target() const {
  const auto target_of = is_array() ? clang_getArrayElementType : clang_getPointeeType;
  const CXType written = target_of(written_);
  return Type(written.kind != CXType_Invalid ? written : target_of(type_));
}

bool Node::is_function() const {
  return is(CXCursor_FunctionDecl, CXCursor_CXXMethod, CXCursor_Constructor, CXCursor_Destructor,
            CXCursor_ConversionFunction, CXCursor_FunctionTemplate);
}

bool Node::has(CXCursorKind attribute) const {
  return std::ranges::any_of(children(), [&](const Node& child) { return child.is(attribute); });
}

bool Node::is_users() const {
  const CXSourceLocation location = clang_getCursorLocation(cursor_);
  return clang_Location_isInSystemHeader(location) == 0 && offset_of(location).file != nullptr;
}

std::vector<Node> Node::children() const {
  std::vector<Node> nodes;
  if (!*this) return nodes;
  clang_visitChildren(
      cursor_,
      [](CXCursor child, CXCursor, CXClientData data) {
        static_cast<std::vector<Node>*>(data)->emplace_back(child);
        return CXChildVisit_Continue;
      },
      &nodes);
  return nodes;
}

Node Node::child(size_t index) const {
  const std::vector<Node> nodes = children();
  return index < nodes.size() ? nodes[index] : Node();
}

Node Node::last_child() const {
  const std::vector<Node> nodes = children();
  return nodes.empty() ? Node() : nodes.back();
}

void Node::walk(const std::function<void(Node, Node)>& visit) const {
  using Visit = std::function<void(Node, Node)>;
  if (!*this) return;
  clang_visitChildren(
      cursor_,
      [](CXCursor child, CXCursor parent, CXClientData data) {
        (*static_cast<Visit*>(data))(Node(child), Node(parent));
        return CXChildVisit_Recurse;
      },
      const_cast<Visit*>(&visit));
}

Node Node::bare() const {
  if (!is(CXCursor_ParenExpr, CXCursor_UnexposedExpr)) return *this;
  const std::vector<Node> nodes = children();
  return nodes.size() == 1 && nodes[0].is_expression() ? nodes[0].bare() : *this;
}

Node Node::uncast() const {
  const Node node = bare();
  const bool is_cast = node.is(CXCursor_CStyleCastExpr, CXCursor_CXXStaticCastExpr, CXCursor_CXXReinterpretCastExpr,
                               CXCursor_CXXConstCastExpr, CXCursor_CXXFunctionalCastExpr);
  return is_cast ? node.last_child().uncast() : node;
}

Node Node::variable() const {
  const Node node = uncast();
  const Node named = node.is(CXCursor_DeclRefExpr, CXCursor_MemberRefExpr) ? node.referenced() : node;
  const bool is_variable = named.is(CXCursor_VarDecl, CXCursor_ParmDecl, CXCursor_FieldDecl);
  return is_variable && clang_isInvalidDeclaration(named.cursor_) == 0 ? named : Node();
}

std::optional<int64_t> Node::integer() const {
  const Evaluation result = evaluate(*this, CXEval_Int);
  if (!result) return std::nullopt;
  return clang_EvalResult_getAsLongLong(result.get());
}

std::optional<double> Node::floating() const {
  const Evaluation result = evaluate(*this, CXEval_Float);
  if (!result) return std::nullopt;
  return clang_EvalResult_getAsDouble(result.get());
}

// libclang's extents are unreliable at the end of a macro inside another's argument. So this takes the text up to the
// last token that some descendant starts at, and on until the brackets close.
std::string Node::text() const {
  const Offset first = offset_of(clang_getRangeStart(clang_getCursorExtent(cursor_)));
  const std::string_view source = source_from(cursor_, first).substr(0, 200);
  size_t last = 0;
  const auto extend = [&](Node node, Node /*parent*/) {
    const Offset offset = offset_of(clang_getCursorLocation(node.cursor_));
    if (offset.file == first.file && offset.bytes > first.bytes)
      last = std::max<size_t>(last, offset.bytes - first.bytes);
  };
  extend(*this, {});
  walk(extend);
  if (last >= source.size()) return "...";
  last += word_at(source, last).size();
  std::string text;
  int depth = 0;
  for (size_t i = 0; i < source.size(); ++i) {
    const char c = source[i];
    const bool goes_on = c == '(' || c == '.' || is_name_character(c) || (text.ends_with("sizeof") && c == ' ');
    if (i >= last && depth <= 0 && !goes_on) break;
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    const bool is_blank = c == ' ' || c == '\t' || c == '\n' || c == '\\';
    if (!is_blank || !text.ends_with(' ')) text += is_blank ? ' ' : c;
  }
  return text;
}

std::string_view Node::spelling() const {
  return source_from(cursor_, offset_of(clang_getCursorLocation(cursor_), clang_getSpellingLocation));
}

std::string Node::identity() const {
  const CXSourceLocation location = clang_getCursorLocation(clang_getCanonicalCursor(cursor_));
  const Offset offset = offset_of(location, is_expression() ? clang_getSpellingLocation : clang_getFileLocation);
  return name() + '@' + std::to_string(reinterpret_cast<uintptr_t>(offset.file)) + ':' + std::to_string(offset.bytes);
}

}  // namespace warpgrind::source
