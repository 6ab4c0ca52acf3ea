// All `extern __shared__` arrays start at the same address. Where each thread keeps to its own index, that is no race,
// and the run shows nothing.
//
// Some programs give the memory a second name on purpose, so only a sure loss counts: an element is stored under one
// name, then under another, and the first name is read again.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "source/clang/checks.h"

namespace warpgrind::source {
namespace {

struct Use {
  Node element;
  Node array;
  bool stores = false;
  Frame time;  // An assignment takes effect at its end.
};

bool is_dynamic_shared(Node variable) {
  return variable.has(CXCursor_CUDASharedAttr) && clang_Cursor_getStorageClass(variable.cursor()) == CX_SC_Extern;
}

std::vector<Use> uses_in(Node function) {
  std::vector<Use> uses;
  function.walk([&](Node node, Node parent) {
    if (!node.is(CXCursor_ArraySubscriptExpr) || parent.is_operator(CXUnaryOperator_AddrOf)) return;
    const Node array = node.child(0).bare().variable();
    if (!is_dynamic_shared(array)) return;
    const bool stores = parent.is_operator(CXBinaryOperator_Assign) && parent.child(0).start() == node.start();
    uses.push_back({node, array, stores, stores ? parent.end() : node.start()});
  });
  std::ranges::stable_sort(uses, {}, [](const Use& use) { return std::tuple(use.time.line, use.time.column); });
  return uses;
}

// Equal where the same words name the same variables.
std::string index_of(const Use& use) {
  std::string meaning = use.element.child(1).text();
  use.element.walk([&](Node node, Node /*parent*/) {
    if (node.is(CXCursor_DeclRefExpr) && node.referenced() != use.array) meaning += node.referenced().identity();
  });
  return meaning;
}

Finding explain(const Use& first, const Use& second, const Use& read, const std::string& function) {
  Frame place = second.element.start();
  place.function = function;
  const std::string lost = first.array.name();
  const std::string other = second.array.name();
  return {
      .kind = Kind::shared_overlap,
      .message = fmt::format("`{}` and `{}` are the same shared memory", lost, other),
      .label = fmt::format("this overwrites `{}`", first.element.text()),
      .stack = {place},
      .related = {{fmt::format("`{}` is stored here", first.element.text()), {first.element.start()}},
                  {fmt::format("`{}` is read here", lost), {read.element.start()}}},
      .notes = {"all `extern __shared__` arrays of a kernel start at the same address"},
      .help = fmt::format("declare only `{0}`, make `{1}` a pointer to the bytes after its last element, and launch "
                          "with room for both",
                          lost, other)};
}

std::optional<Finding> find_loss(Node function) {
  const std::vector<Use> uses = uses_in(function);
  for (auto first = uses.begin(); first != uses.end(); ++first) {
    const Use* second = nullptr;
    for (auto next = first + 1; first->stores && next != uses.end(); ++next) {
      if (next->array != first->array) {
        if (second == nullptr && next->stores && index_of(*next) == index_of(*first)) second = &*next;
      } else if (next->stores) {
        break;
      } else if (second != nullptr) {
        return explain(*first, *second, *next, function.name());
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> shared_overlaps(const Program& program) {
  std::vector<Finding> findings;
  for (const Node& function : program.declarations) {
    if (!runs_on_device(function)) continue;
    if (std::optional<Finding> finding = find_loss(function)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace warpgrind::source
