#include "source/clang/quantities.h"

#include <algorithm>

#include "support/text.h"

namespace warpgrind::source {
namespace {

// Variables may be defined by each other, or by long chains that double at each step.
constexpr int max_depth = 12;

bool is_sizeof(Node node) { return node.is(CXCursor_UnaryExpr) && node.spelling().starts_with("sizeof"); }

bool holds_sizeof(Node expression) {
  bool found = is_sizeof(expression);
  expression.walk([&](Node node, Node /*parent*/) { found |= is_sizeof(node); });
  return found;
}

// `sizeof(a) / sizeof(a[0])`.
bool is_array_length(Node node) {
  return node.is_operator(CXBinaryOperator_Div) && operand_of_sizeof(node.child(0).bare()).bare().type().is_array() &&
         is_sizeof(node.child(1).bare());
}

bool is_named_like_bytes(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return contains(name, "byte") || contains(name, "pitch");
}

}  // namespace

std::string Product::key() const {
  std::string key;
  for (const std::string& factor : factors) key += (key.empty() ? "" : "*") + factor;
  return key;
}

Node operand_of_sizeof(Node node) {
  const Node operand = is_sizeof(node) ? node.last_child() : Node();
  // A type has expressions inside it too: the bound in `sizeof(int[n])`.
  if (!operand.is_expression() || operand.end() != node.end()) return {};
  const bool is_parameter = operand.variable().is(CXCursor_ParmDecl);
  return is_parameter || node.integer() == operand.type().size() ? operand : Node();
}

Quantities::Quantities(const Program& program, const std::vector<SizedCall>& calls) {
  std::vector<Node> roots = program.functions;
  std::ranges::copy_if(program.declarations, std::back_inserter(roots), [](Node n) { return n.is(CXCursor_VarDecl); });
  const auto visit_all = [&](const std::function<void(Node, Node)>& visit) {
    for (const Node& root : roots) {
      visit(root, Node());
      root.walk(visit);
    }
  };
  visit_all([&](Node node, Node parent) { note_values(node, parent); });
  visit_all([&](Node node, Node /*parent*/) { note_counts(node); });
  visit_all([&](Node node, Node /*parent*/) { note_arguments(node); });
  for (const SizedCall& call : calls) {
    const Product size = product_of(call.size);
    const bool moves_bytes = std::ranges::any_of(call.buffers, [](const Buffer& b) { return b.element.size() == 1; });
    if (moves_bytes && size.lacks_unit()) note_count(size, 1, call.size);
  }
}

void Quantities::note_values(Node node, Node parent) {
  const auto give = [&](Node variable, Node value) {
    if (!variable) return;
    // The instantiations of a template share their variables.
    std::vector<Node>& values = values_[variable.identity()];
    if (!value || values.empty() || values.front().place() != value.place()) values.push_back(value);
  };
  if (node.is(CXCursor_VarDecl) && node.initializer()) give(node, node.initializer());
  if (node.is_operator(CXBinaryOperator_Assign)) give(node.child(0).variable(), node.child(1));
  if (node.is(CXCursor_CompoundAssignOperator)) give(node.child(0).variable(), Node());
  // A plain read stands under a conversion.
  if (node.is(CXCursor_DeclRefExpr) && node.variable() && parent.is(CXCursor_UnaryOperator, CXCursor_CallExpr)) {
    escaped_.insert(node.variable().identity());
  }
}

Node Quantities::only_value_of(Node variable) const {
  if (!variable.is(CXCursor_VarDecl)) return {};
  if (variable.type().is_const()) return variable.initializer();
  const auto found = values_.find(variable.identity());
  return found != values_.end() && found->second.size() == 1 && !has_address_taken(variable) ? found->second[0]
                                                                                             : Node();
}

Product Quantities::product_of(Node expression) const {
  Product product;
  multiply(product, expression, 0);
  return product;
}

void Quantities::multiply(Product& product, Node expression, int depth) const {
  const Node node = expression.uncast();
  const Node variable = node.variable();
  if (variable && is_named_like_bytes(variable.name())) product.may_be_bytes = true;
  if (depth > max_depth) {
    product.may_be_bytes = true;
  } else if (is_sizeof(node)) {
    product.sizeofs.push_back(node);
  } else if (node.is_operator(CXBinaryOperator_Mul)) {
    for (const Node& factor : node.children()) multiply(product, factor, depth + 1);
  } else if (const Node value = only_value_of(variable)) {
    multiply(product, value, depth + 1);
  } else {
    product.factors.insert(key_of(node, product, depth));
  }
}

std::string Quantities::key_of(Node expression, Product& product, int depth) const {
  if (const Node variable = expression.variable()) {
    if (const auto found = values_.find(variable.identity()); found != values_.end()) {
      product.may_be_bytes |= std::ranges::any_of(found->second, [](Node v) { return !v || holds_sizeof(v); });
    }
    return variable.identity();
  }
  if (expression.is(CXCursor_DeclRefExpr)) return expression.referenced().identity();
  if (const Node container = object_of(expression, "size").variable()) return "size of " + container.identity();
  if (is_array_length(expression)) return expression.identity();
  if (!expression.is(CXCursor_BinaryOperator)) {
    product.may_be_bytes |= holds_sizeof(expression);
    return expression.identity();
  }
  std::string key = '(' + expression.name();
  for (const Node& operand : expression.children()) {
    Product part;
    multiply(part, operand, depth + 1);
    product.may_be_bytes |= !part.lacks_unit();
    key +=
        ' ' + (operand.bare().is(CXCursor_IntegerLiteral) && !isalpha(operand.text()[0]) ? operand.text() : part.key());
  }
  return key + ')';
}

void Quantities::note_count(const Product& count, int64_t element_size, Node where) {
  if (element_size > 0 && !count.factors.empty()) counts_[count.key()].emplace(element_size, where);
}

void Quantities::note_counts(Node node) {
  const auto note = [&](Node count, Type element) {
    const Product product = product_of(count);
    if (count.type().is_integer() && product.lacks_unit()) note_count(product, element.size(), count);
  };
  if (node.is_operator(CXBinaryOperator_Mul)) {
    const Product product = product_of(node);
    if (product.sizeofs.size() == 1) note_count(product, product.sizeofs[0].integer().value_or(0), node);
  } else if (is_array_length(node)) {
    note_count(product_of(node), node.child(1).integer().value_or(0), node);
  } else if (node.is_operator(CXBinaryOperator_Div) || node.is_operator(CXBinaryOperator_Shr)) {
    const Node divisor = node.child(1).bare();
    const int64_t value = divisor.integer().value_or(0);
    const bool splits_bytes = node.name() == "/" ? value == 4 || value == 8 : value == 2 || value == 3;
    if (is_sizeof(divisor) || splits_bytes) note_count(product_of(node.child(0)), 1, node);
  } else if (node.is(CXCursor_CXXNewExpr)) {
    const std::vector<Node> parts = node.children();
    const auto count = std::ranges::find_if(parts, &Node::is_expression);
    if (count != parts.end() && contains(node.text(), "[")) note(*count, node.type().target());
  } else if (node.is(CXCursor_VarDecl) && node.type().is_array()) {
    for (const Node& bound : node.children()) note(bound, node.type().innermost());
  } else if (node.is(CXCursor_CallExpr) && node.referenced().is(CXCursor_Constructor)) {
    note(node.argument(0), container_element(node.type()));
  } else if (const Node container = object_of(node, "size")) {
    note(node, container_element(container.type()));
  } else if (node.is(CXCursor_ForStmt, CXCursor_WhileStmt, CXCursor_IfStmt)) {
    const std::vector<Node> parts = node.children();
    const bool counts_up = std::ranges::any_of(parts, [](Node part) {
      return part.is_operator(CXUnaryOperator_PostInc) || part.is_operator(CXUnaryOperator_PreInc);
    });
    for (const Node& part : parts) {
      note_bounds(part, CXBinaryOperator_LT, node);
      // The guard of a two-dimensional kernel tests both of its coordinates.
      if (counts_up || (node.is(CXCursor_IfStmt) && part.bare().is_operator(CXBinaryOperator_LAnd))) note_extents(part);
    }
  } else if (node.is(CXCursor_CompoundStmt)) {
    for (const Node& guard : node.children()) {
      const bool leaves = guard.is(CXCursor_IfStmt) && guard.child(1).is(CXCursor_ReturnStmt);
      if (leaves) note_bounds(guard.child(0), CXBinaryOperator_GE, node);
    }
  }
}

// `i < n` around `a[i]`, or `if (i >= n) return;` before it.
void Quantities::note_bounds(Node condition, CXBinaryOperatorKind comparison, Node body) {
  condition = condition.bare();
  if (condition.is_operator(comparison == CXBinaryOperator_LT ? CXBinaryOperator_LAnd : CXBinaryOperator_LOr)) {
    for (const Node& part : condition.children()) note_bounds(part, comparison, body);
  }
  if (!condition.is_operator(comparison)) return;
  const std::string index = condition.child(0).bare().text();
  const Product bound = product_of(condition.child(1));
  if (!bound.lacks_unit()) return;
  body.walk([&](Node node, Node /*parent*/) {
    if (node.is(CXCursor_ArraySubscriptExpr) && node.child(1).bare().text() == index) {
      note_count(bound, node.type().size(), condition);
    }
  });
}

void Quantities::note_extents(Node condition) {
  condition = condition.bare();
  if (condition.is_operator(CXBinaryOperator_LAnd)) {
    for (const Node& part : condition.children()) note_extents(part);
  }
  if (!condition.is_operator(CXBinaryOperator_LT) || !condition.child(0).bare().variable()) return;
  const Product extent = product_of(condition.child(1));
  if (extent.lacks_unit() && extent.factors.size() == 1) extents_.emplace(extent.key(), condition);
}

// What a function takes for a count is one for its caller too.
void Quantities::note_arguments(Node call) {
  const Node callee = call.is(CXCursor_CallExpr) ? call.referenced().definition() : Node();
  if (!callee.is(CXCursor_FunctionDecl) || !callee.is_users()) return;
  for (int i = 0; i < callee.argument_count(); ++i) {
    const auto found = counts_.find(callee.argument(i).identity());
    const auto extent = extents_.find(callee.argument(i).identity());
    if (found == counts_.end() && extent == extents_.end()) continue;
    const Product argument = product_of(call.argument(i));
    if (!argument.lacks_unit()) continue;
    if (extent != extents_.end()) extents_.emplace(argument.key(), extent->second);
    if (found == counts_.end()) continue;
    for (const auto& [element_size, where] : found->second) note_count(argument, element_size, where);
  }
}

Node Quantities::use_as_count(const Product& count, int64_t element_size) const {
  const auto found = counts_.find(count.key());
  if (found == counts_.end() || found->second.contains(1) || !found->second.contains(element_size)) return {};
  return found->second.at(element_size);
}

Node Quantities::use_as_extents(const Product& count) const {
  const auto counts_bytes = [&](const std::string& key) {
    return counts_.contains(key) && counts_.at(key).contains(1);
  };
  const auto is_extent = [&](const std::string& factor) { return extents_.contains(factor) && !counts_bytes(factor); };
  if (count.factors.empty() || counts_bytes(count.key()) || !std::ranges::all_of(count.factors, is_extent)) return {};
  return extents_.at(*count.factors.begin());
}

}  // namespace warpgrind::source
