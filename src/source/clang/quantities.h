// What the integers of a program stand for.
//
// Nothing in `cudaMalloc(&p, n)` says whether `n` counts bytes or elements, and guessing would raise false alarms. So a
// size is taken apart into factors, following variables that are set once, and is called an element count only where
// the program itself uses the same product as one. Factors are compared by declaration, or by the place where a
// literal is spelled, never by value: two uses of one macro are equal, two `1024`s are not.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "source/clang/sized_calls.h"

namespace warpgrind::source {

struct Product {
  std::multiset<std::string> factors;  // All but the `sizeof`s.
  std::vector<Node> sizeofs;
  bool may_be_bytes = false;  // Some factor has a `sizeof` inside, or is named like a byte count.

  bool lacks_unit() const { return sizeofs.empty() && !may_be_bytes; }
  std::string key() const;
};

// The expression in `sizeof expression`; null for `sizeof(type)`.
Node operand_of_sizeof(Node node);

class Quantities {
 public:
  Quantities(const Program& program, const std::vector<SizedCall>& calls);

  Product product_of(Node expression) const;
  // The expression that a variable is given, where there is just one.
  Node only_value_of(Node variable) const;
  bool has_address_taken(Node variable) const { return escaped_.contains(variable.identity()); }
  // Where the program uses `count` as a number of elements of this size, and nowhere as a number of bytes.
  Node use_as_count(const Product& count, int64_t element_size) const;
  // Where the program compares a counter with the first factor of `count`, if it does so with each, as with the rows
  // and columns of a matrix, and nowhere uses `count` as a number of bytes.
  Node use_as_extents(const Product& count) const;

 private:
  void note_values(Node node, Node parent);
  void note_counts(Node node);
  void note_count(const Product& count, int64_t element_size, Node where);
  void note_bounds(Node condition, CXBinaryOperatorKind comparison, Node body);
  void note_extents(Node condition);
  void note_arguments(Node call);
  void multiply(Product& product, Node expression, int depth) const;
  std::string key_of(Node expression, Product& product, int depth) const;

  std::map<std::string, std::vector<Node>> values_;  // By variable. A null node is a value that we cannot follow.
  std::set<std::string> escaped_;
  std::map<std::string, std::map<int64_t, Node>> counts_;  // By product, then element size; bytes have size 1.
  std::map<std::string, Node> extents_;                    // By factor.
};

}  // namespace warpgrind::source
