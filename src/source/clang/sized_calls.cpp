#include "source/clang/sized_calls.h"

#include <algorithm>
#include <array>

namespace warpgrind::source {
namespace {

// One letter an argument: `a` receives a new buffer, `b` is a buffer, `s` a symbol, `n` a number of bytes, `v` the
// value to fill with, `k` a kernel and `t` its block size. A leading `=` stands for a new buffer that is returned.
struct Signature {
  std::string_view callee;
  std::string_view arguments;
};
constexpr auto signatures = std::to_array<Signature>({
    {"cudaMalloc", "an"},
    {"cudaMallocManaged", "an"},
    {"cudaMallocHost", "an"},
    {"cudaHostAlloc", "an"},
    {"cudaMallocAsync", "an"},
    {"cudaMallocFromPoolAsync", "an"},
    {"cudaMallocPitch", "a-n"},
    {"cudaHostRegister", "bn"},
    {"cudaMemPrefetchAsync", "bn"},
    {"cudaMemAdvise", "bn"},
    {"cudaMemcpy", "bbn"},
    {"cudaMemcpyAsync", "bbn"},
    {"cudaMemcpyPeer", "b-b-n"},
    {"cudaMemcpyPeerAsync", "b-b-n"},
    {"cudaMemcpy2D", "bnbnn"},
    {"cudaMemcpy2DAsync", "bnbnn"},
    {"cudaMemcpy2DToArray", "---bnn"},
    {"cudaMemcpy2DToArrayAsync", "---bnn"},
    {"cudaMemcpy2DFromArray", "bn---n"},
    {"cudaMemcpy2DFromArrayAsync", "bn---n"},
    {"cudaMemcpyToArray", "---bn"},
    {"cudaMemcpyFromArray", "b---n"},
    {"cudaMemcpyToSymbol", "sbn"},
    {"cudaMemcpyToSymbolAsync", "sbn"},
    {"cudaMemcpyFromSymbol", "bsn"},
    {"cudaMemcpyFromSymbolAsync", "bsn"},
    {"cudaMemset", "bvn"},
    {"cudaMemsetAsync", "bvn"},
    {"cudaMemset2D", "bnvn"},
    {"cudaMemset2DAsync", "bnvn"},
    {"make_cudaPitchedPtr", "bn"},
    {"cudaLaunchKernel", "k-t-n"},
    {"cudaLaunchCooperativeKernel", "k-t-n"},
    {"malloc", "=n"},
    {"calloc", "=-n"},
    {"realloc", "=-n"},
    {"memcpy", "bbn"},
    {"memmove", "bbn"},
    {"memset", "bvn"},
});

// libclang gives an array parameter the type that it was written with, though it is a pointer.
bool is_whole_array(Node expression) {
  return expression.type().is_array() && !expression.variable().is(CXCursor_ParmDecl);
}

Buffer named_buffer(Node name) {
  return {name.variable(), name.is_expression() ? name.text() : name.name(), name.type().target().innermost(),
          is_whole_array(name) ? name.type() : Type()};
}

Buffer object_buffer(Node object) {
  if (object.type().is_array()) return named_buffer(object);
  return {object.variable(), object.text(), object.type(), Type(), true};
}

Buffer buffer_at(Node argument) {
  if (argument.bare().type().target().size() == 1) return {{}, argument.text(), argument.bare().type().target()};
  const Node pointer = argument.uncast();
  if (const Node container = object_of(pointer, "data")) {
    return {container.variable(), container.text(), pointer.type().target().innermost()};
  }
  if (!pointer.is_operator(CXUnaryOperator_AddrOf)) return named_buffer(pointer);
  const Node object = pointer.child(0).bare();
  const bool is_element = object.is(CXCursor_ArraySubscriptExpr) || object.name() == "operator[]";
  if (!is_element) return object_buffer(object);
  const Node whole = object.child(0).bare();
  const bool is_first = object.last_child().integer() == 0;
  return {is_first ? whole.variable() : Node(), whole.text(), object.type().innermost(),
          is_first && is_whole_array(whole) ? whole.type() : Type()};
}

Buffer buffer_received_by(Node argument) {
  const Node address = argument.uncast();
  if (address.is_operator(CXUnaryOperator_AddrOf)) return named_buffer(address.child(0).bare());
  return {{}, '*' + address.text(), address.type().target().target().innermost()};
}

Buffer symbol_buffer(Node argument) {
  const Node symbol = argument.uncast();
  return symbol.variable() ? object_buffer(symbol) : Buffer{};
}

std::vector<Buffer> dynamic_shared_arrays(Node kernel) {
  std::vector<Buffer> arrays;
  kernel.definition().walk([&](Node node, Node /*parent*/) {
    const Node variable = node.is(CXCursor_DeclRefExpr) ? node.variable() : Node();
    if (clang_Cursor_hasVarDeclExternalStorage(variable.cursor()) == 1 && variable.has(CXCursor_CUDASharedAttr)) {
      arrays.push_back(named_buffer(variable));
    }
  });
  return arrays;
}

class Collector {
 public:
  Collector(std::string function, std::vector<SizedCall>& calls) : function_(std::move(function)), calls_(calls) {}

  void operator()(Node node, Node parent) {
    if (node.is(CXCursor_VarDecl)) add_call(node.initializer().uncast(), node);
    if (node.is_operator(CXBinaryOperator_Assign)) add_call(node.child(1).uncast(), node.child(0).bare());
    if (!node.is(CXCursor_CallExpr)) return;
    // The `<<<...>>>` of a launch is a call inside the kernel's.
    if (node.name() == "__cudaPushCallConfiguration" || node.name() == "cudaConfigureCall") {
      calls_.push_back({SizedCall::Job::launch, parent.name(), function_, node.argument(2),
                        dynamic_shared_arrays(parent.referenced()), Node(), node.argument(1)});
    }
    add_call(node, Node());
  }

 private:
  void add_call(Node call, Node receiver) {
    if (!call.is(CXCursor_CallExpr) || !call.referenced().is(CXCursor_FunctionDecl)) return;
    const auto* signature = std::ranges::find(signatures, call.name(), &Signature::callee);
    if (signature == signatures.end() || call.referenced().is_users()) return;
    std::string_view letters = signature->arguments;
    if (letters.starts_with('=') != static_cast<bool>(receiver)) return;
    SizedCall sized = {SizedCall::Job::move, call.name(), function_};
    if (receiver) {
      letters.remove_prefix(1);
      sized.job = SizedCall::Job::allocate;
      sized.buffers = {named_buffer(receiver)};
    }
    for (size_t i = 0; i < letters.size(); ++i) add_argument(sized, letters[i], call.argument(i));
    for (size_t i = 0; i < letters.size(); ++i) {
      if (letters[i] != 'n') continue;
      sized.size = call.argument(i);
      calls_.push_back(sized);
      sized.fill_value = Node();
    }
  }

  static void add_argument(SizedCall& call, char letter, Node argument) {
    switch (letter) {
      case 'a':
        call.job = SizedCall::Job::allocate;
        call.buffers = {buffer_received_by(argument)};
        break;
      case 'k':
        call.job = SizedCall::Job::launch;
        call.buffers = dynamic_shared_arrays(argument.uncast().referenced());
        break;
      case 'b': call.buffers.push_back(buffer_at(argument)); break;
      case 's': call.buffers.push_back(symbol_buffer(argument)); break;
      case 'v': call.fill_value = argument; break;
      case 't': call.block_size = argument; break;
      default: break;
    }
  }

  std::string function_;
  std::vector<SizedCall>& calls_;
};

}  // namespace

std::vector<SizedCall> sized_calls_of(const Program& program) {
  std::vector<SizedCall> calls;
  for (const Node& function : program.functions) function.walk(Collector(function.name(), calls));
  return calls;
}

Type container_element(Type type) {
  const std::string name = type.class_name();
  const bool is_container = name.ends_with("vector") || name == "array" || name == "span" || name == "basic_string";
  return is_container ? type.template_argument() : Type();
}

Node object_of(Node call, std::string_view method) {
  if (!call.is(CXCursor_CallExpr) || call.argument_count() != 0 || call.name() != method) return {};
  return call.child(0).is(CXCursor_MemberRefExpr) ? call.child(0).child(0).bare() : Node();
}

}  // namespace warpgrind::source
