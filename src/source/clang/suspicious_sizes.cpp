// `suspicious-size`. Each rule needs evidence from the program itself and stays silent without it: see `quantities.h`.
#include <fmt/core.h>

#include <algorithm>

#include "source/clang/checks.h"
#include "source/clang/quantities.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

struct Suspicion {
  std::string cause;    // Equal for repeats of one mistake.
  std::string problem;  // Follows "`cudaMalloc` is given".
  std::string label;
  std::string help;
  Node place;
  std::vector<Related> related;
  std::string replacement;  // For `place`, where that is certain.
};
using Verdict = std::optional<Suspicion>;

template <typename Predicate>
const Buffer* find_buffer(const SizedCall& call, Predicate predicate) {
  const auto found = std::ranges::find_if(call.buffers, predicate);
  return found == call.buffers.end() ? nullptr : &*found;
}

const Buffer* typed_buffer(const SizedCall& call) {
  return find_buffer(call, [](const Buffer& buffer) { return buffer.element.size() > 0; });
}

const Buffer* buffer_named(const SizedCall& call, Node variable) {
  return find_buffer(call, [&](const Buffer& b) { return variable && b.variable == variable && !b.is_one_object; });
}

std::string times_element(Node count, const Buffer& buffer) {
  const Node node = count.bare();
  const bool binds_loosely = node.is(CXCursor_BinaryOperator) && !node.is_operator(CXBinaryOperator_Mul);
  const std::string text = node.text();
  return fmt::format("{} * sizeof({})", binds_loosely && contains(text, node.name()) ? '(' + text + ')' : text,
                     buffer.element.name());
}

bool spells_pointer_type(Node size_of) {
  const std::string_view spelling = size_of.spelling();
  return trimmed(spelling.substr(0, spelling.find(')'))).ends_with('*') && size_of.integer() == sizeof(void*);
}

// `block.x * block.y`, where `block` is the launch's own.
bool is_made_of_block_dimensions(Node size, Node block) {
  size = size.uncast();
  if (size.is_operator(CXBinaryOperator_Mul)) {
    return std::ranges::all_of(size.children(),
                               [&](Node factor) { return is_made_of_block_dimensions(factor, block); });
  }
  // A `dim3` is passed through its copy constructor.
  const Node variable = block.uncast().argument(0).bare().variable();
  return variable && size.is(CXCursor_MemberRefExpr) && size.child(0).bare().variable() == variable;
}

// Integers as wide as a pointer, and raw bytes, may well hold pointers.
bool may_hold_pointers(const Buffer& buffer) {
  const Type element = buffer.element;
  return element.size() <= 1 || element.holds_pointer() || (element.is_integer() && element.size() == sizeof(void*));
}

class SizeRules {
 public:
  explicit SizeRules(const Program& program) : calls_(sized_calls_of(program)), quantities_(program, calls_) {}

  const std::vector<SizedCall>& calls() const { return calls_; }

  Verdict judge_size(const SizedCall& call) const {
    const Product size = quantities_.product_of(call.size);
    if (size.lacks_unit()) return element_count(call, size);
    if (size.sizeofs.size() != 1) return std::nullopt;
    if (Verdict verdict = size_of_pointer(call, size)) return verdict;
    if (Verdict verdict = size_of_container(call, size)) return verdict;
    return size_of_size(call, size);
  }

  // A pattern of equal bytes, such as 0x7f7f7f7f, fills as its writer meant.
  static Verdict judge_fill(const SizedCall& call) {
    const Node value = call.fill_value.bare();
    const std::optional<double> real = value.floating();
    const int64_t whole = call.fill_value.integer().value_or(0);
    const auto byte = static_cast<uint8_t>(whole);
    const bool repeats = static_cast<uint32_t>(whole) == byte * 0x01010101U || whole == byte * 0x0101;
    if (real ? *real == 0 : repeats || (whole >= -128 && whole <= 255)) return std::nullopt;
    return Suspicion{value.identity(), fmt::format("the value `{}`, which does not fit a byte", value.text()),
                     fmt::format("every byte is set to {:#04x}, so no element becomes `{}`", byte, value.text()),
                     "fill the buffer with a kernel, `thrust::fill` or a copy from the host", value};
  }

 private:
  // The size that the same function allocates the buffer with, where that looks right.
  std::string allocated_size(const SizedCall& call) const {
    for (const SizedCall& other : calls_) {
      if (&other == &call || other.job != SizedCall::Job::allocate || other.function != call.function ||
          buffer_named(call, other.buffers[0].variable) == nullptr)
        continue;
      const Product size = quantities_.product_of(other.size);
      const bool takes_pointer =
          size.sizeofs.size() == 1 &&
          (operand_of_sizeof(size.sizeofs[0]).bare().type().is_pointer() || spells_pointer_type(size.sizeofs[0]));
      if (!size.sizeofs.empty() && !takes_pointer && other.size.start().line < call.size.start().line)
        return other.size.text();
    }
    return {};
  }

  Verdict size_of_pointer(const SizedCall& call, const Product& size) const {
    const Node size_of = size.sizeofs[0];
    const Node operand = operand_of_sizeof(size_of).bare();
    const bool is_array_parameter = operand.variable().type().is_array() && operand.variable().is(CXCursor_ParmDecl);
    if (operand ? !operand.type().is_pointer() && !is_array_parameter : !spells_pointer_type(size_of)) {
      return std::nullopt;
    }
    if (find_buffer(call, [](const Buffer& buffer) { return buffer.element.is_pointer(); }) != nullptr) {
      return std::nullopt;
    }
    const Buffer* buffer = typed_buffer(call);
    const bool is_own_pointer = buffer_named(call, operand.variable()) != nullptr;
    const auto is_doubtful = [](const Buffer& b) { return b.element.size() > 0 && may_hold_pointers(b); };
    if (!is_own_pointer && (buffer == nullptr || find_buffer(call, is_doubtful) != nullptr)) return std::nullopt;
    const std::string element = buffer != nullptr ? fmt::format("`sizeof({})`", buffer->element.name()) : "their size";
    const std::string whole = size.factors.empty() ? allocated_size(call) : "";
    const std::string unit =
        buffer != nullptr && !size.factors.empty() ? fmt::format("sizeof({})", buffer->element.name()) : "";
    return Suspicion{operand.variable() ? operand.variable().identity() : size_of.identity(),
                     "the size of a pointer, not of its data",
                     fmt::format("`{}` is 8, the size of a pointer{}", size_of.text(),
                                 is_array_parameter ? ", which is all that an array parameter is" : ""),
                     !whole.empty()         ? fmt::format("write `{}`, as where the buffer is allocated", whole)
                     : size.factors.empty() ? "give the number of elements times " + element
                                            : "multiply by " + element + " instead",
                     size_of,
                     {},
                     whole + unit};
  }

  static Verdict size_of_container(const SizedCall& call, const Product& size) {
    const Node size_of = size.sizeofs[0];
    const Node operand = operand_of_sizeof(size_of).bare();
    const Type element = container_element(operand.type());
    const Buffer* buffer = typed_buffer(call);
    if (element.size() == 0 || operand.type().class_name() == "array" || !operand.variable() || buffer == nullptr ||
        buffer->element.size() != element.size()) {
      return std::nullopt;
    }
    const std::string unit = fmt::format("sizeof({})", buffer->element.name());
    const std::string meant = size.factors.empty() ? fmt::format("{}.size() * {}", operand.text(), unit) : unit;
    return Suspicion{operand.variable().identity(),
                     "the size of a container object, not of its elements",
                     fmt::format("`{}` is {}, however many elements it holds", size_of.text(), operand.type().size()),
                     fmt::format("write `{}`", meant),
                     size_of,
                     {},
                     meant};
  }

  Verdict size_of_size(const SizedCall& call, const Product& size) const {
    const Node size_of = size.sizeofs[0];
    const Node operand = operand_of_sizeof(size_of).bare();
    const Buffer* buffer = typed_buffer(call);
    if (!operand.type().is_integer() || !size.factors.empty() || buffer == nullptr) return std::nullopt;
    // One integer is what `sizeof(count)` is right for.
    if (find_buffer(call, [](const Buffer& b) { return b.is_one_object; }) != nullptr) return std::nullopt;
    const Node variable = operand.is(CXCursor_DeclRefExpr) ? operand.variable() : Node();
    const bool is_computed = operand.is(CXCursor_BinaryOperator) || operand.is(CXCursor_IntegerLiteral);
    if (variable ? quantities_.has_address_taken(variable) : !is_computed) return std::nullopt;

    const Product meant = quantities_.product_of(operand);
    const bool is_bytes = !meant.sizeofs.empty();
    const bool fits_one = buffer->element.is_integer() && buffer->element.size() == operand.type().size();
    const bool is_count = buffer->element.size() > 1 && count_of_this_buffer(call, meant);
    const bool counts_others = !fits_one && quantities_.use_as_count(meant, buffer->element.size());
    const bool is_short = buffer->element.size() > operand.type().size() || buffer->element.is_floating();
    if (!is_bytes && !is_computed && !is_count && !counts_others && !is_short) return std::nullopt;
    const bool needs_unit = meant.lacks_unit() && buffer->element.size() > 1;
    const std::string meant_size = needs_unit ? times_element(operand, *buffer) : operand.text();
    return Suspicion{variable ? variable.identity() : operand.identity(),
                     "`sizeof` a size, not the size itself",
                     fmt::format("`{}` is {}, the size of the type `{}`", size_of.text(), operand.type().size(),
                                 operand.type().name()),
                     fmt::format("write `{}` in place of `{}`", meant_size, size_of.text()),
                     size_of,
                     {},
                     meant_size};
  }

  Verdict element_count(const SizedCall& call, const Product& size) const {
    const Buffer* buffer = typed_buffer(call);
    const auto is_bytes_or_one = [](const Buffer& b) { return b.element.size() == 1 || b.is_one_object; };
    if (buffer == nullptr || find_buffer(call, is_bytes_or_one) != nullptr) return std::nullopt;
    const int64_t element_size = buffer->element.size();
    // A small number that is written out is more likely the bytes of an element or two.
    const std::optional<int64_t> value = call.size.integer();
    const bool is_written_out = value && isdigit(call.size.text()[0]) != 0;
    if (value == 0 || (is_written_out && *value <= 4 * element_size && *value % element_size == 0)) return std::nullopt;

    Node evidence = count_of_this_buffer(call, size);
    if (!evidence && call.job == SizedCall::Job::launch && is_block_size(call, size)) evidence = call.size;
    if (!evidence) evidence = quantities_.use_as_count(size, element_size);
    const bool is_row = contains(call.callee, "Pitch") || contains(call.callee, "2D");
    if (!evidence && size.factors.size() == (is_row ? 1 : 2)) evidence = quantities_.use_as_extents(size);
    const bool splits_element = call.job != SizedCall::Job::move && value > element_size && *value < INT32_MAX &&
                                *value % element_size != 0 && (buffer->element.is_floating() || element_size == 4);
    if (!evidence && !(splits_element && call.job == SizedCall::Job::allocate)) return std::nullopt;

    Suspicion suspicion = {size.key(),
                           "an element count where it needs a number of bytes",
                           fmt::format("`{}` counts elements, and each `{}` of `{}` takes {} bytes", call.size.text(),
                                       buffer->element.name(), buffer->text, element_size),
                           fmt::format("write `{}`", times_element(call.size, *buffer)),
                           call.size,
                           {},
                           times_element(call.size, *buffer)};
    if (evidence && evidence.place().line != call.size.place().line) {
      suspicion.related = {{"the same number counts elements here", {evidence.start()}}};
    }
    return suspicion;
  }

  // Where the program shows that `count` is the number of elements in one of the call's own buffers.
  Node count_of_this_buffer(const SizedCall& call, const Product& count) const {
    const std::optional<int64_t> value = count.sizeofs.empty() ? constant_of(call) : std::nullopt;
    for (const Buffer& buffer : call.buffers) {
      if (!buffer.variable || buffer.element.size() <= 1) continue;
      if (count.key() == "size of " + buffer.variable.identity()) return buffer.variable;
      if (value > 1 && *value * buffer.element.size() == buffer.array.size()) return buffer.variable;
      for (const SizedCall& other : calls_) {
        if (buffer_named(other, buffer.variable) == nullptr) continue;
        const Product bytes = quantities_.product_of(other.size);
        if (bytes.sizeofs.size() != 1 || bytes.sizeofs[0].integer() != buffer.element.size()) continue;
        if (!count.factors.empty() && bytes.factors == count.factors) return other.size;
        if (value > 1 && other.size.integer() == *value * buffer.element.size()) return other.size;
      }
    }
    return {};
  }

  // The value of the size, or of what its `sizeof` is wrongly applied to. A size with a literal factor, such as
  // `n * 4`, is in bytes even where it happens to equal a length.
  static std::optional<int64_t> constant_of(const SizedCall& call) {
    const Node size = call.size.uncast();
    if (const Node operand = operand_of_sizeof(size)) return operand.integer();
    const auto is_unit = [](Node factor) {
      return factor.text() == "4" || factor.text() == "8" || factor.text() == "2";
    };
    const std::optional<int64_t> value = size.integer();
    return std::ranges::any_of(size.children(), is_unit) || value > INT32_MAX ? std::nullopt : value;
  }

  bool is_block_size(const SizedCall& call, const Product& size) const {
    if (is_made_of_block_dimensions(call.size, call.block_size)) return true;
    Node block = call.block_size;
    // Looks through the constructors of `dim3`, and a variable of that type.
    for (int step = 0; step < 4 && block; ++step) {
      const std::optional<int64_t> threads = block.type().is_integer() ? block.integer() : std::nullopt;
      if ((threads && threads == call.size.integer()) || quantities_.product_of(block).key() == size.key()) return true;
      block = block.uncast();
      block = block.variable() ? block.variable().initializer() : block.argument(0);
    }
    return false;
  }

  std::vector<SizedCall> calls_;
  Quantities quantities_;
};

class SizeFindings {
 public:
  explicit SizeFindings(const std::vector<SizedCall>& calls) : calls_(calls) {}

  void add(const SizedCall& call, Suspicion suspicion) {
    // The finding stands at the call, where the run's own findings point, even if the size was worked out earlier.
    const Frame cause = suspicion.place.start();
    const Frame size = call.size.start();
    const bool is_at_call = suspicion.place == call.fill_value.bare() || cause.line == size.line;
    Frame place = is_at_call ? cause : size;
    place.function = call.function;
    const auto mend = [&](Finding& finding) {
      const Edit edit{suspicion.place.text(), suspicion.replacement, cause.file, cause.line, cause.column};
      if (!edit.to.empty() && std::ranges::count(finding.edits, edit) == 0) finding.edits.push_back(edit);
    };
    const auto [line, is_first] = finding_at_line_.try_emplace({place.file, place.line});
    if (!is_first) return mend(findings_[line->second]);

    const auto [entry, is_new] = index_of_cause_.emplace(suspicion.problem + suspicion.cause, findings_.size());
    if (is_new) {
      if (!is_at_call) suspicion.related.push_back({"the size is worked out here", {cause}});
      const bool is_launch = call.job == SizedCall::Job::launch;
      const std::string taker = is_launch ? "the launch's shared memory" : '`' + call.callee + '`';
      findings_.push_back({.kind = Kind::suspicious_size,
                           .message = taker + " is given " + suspicion.problem,
                           .label = suspicion.label,
                           .stack = {place},
                           .subject = {is_launch ? Subject::Space::shared : Subject::Space::none},
                           .related = suspicion.related,
                           .help = suspicion.help});
    } else {
      findings_[entry->second].related.push_back({"the same mistake", {place}, Role::same_mistake});
      ++findings_[entry->second].count;
    }
    mend(findings_[line->second = entry->second]);
    if (call.job == SizedCall::Job::move) add_allocations(call, findings_[entry->second]);
  }

  std::vector<Finding> take() { return std::move(findings_); }

 private:
  void add_allocations(const SizedCall& call, Finding& finding) const {
    for (const SizedCall& other : calls_) {
      if (other.job == SizedCall::Job::allocate && buffer_named(call, other.buffers[0].variable) != nullptr) {
        finding.related.push_back({"the buffer is allocated here", {other.size.start()}, Role::allocation});
      }
    }
  }

  const std::vector<SizedCall>& calls_;
  std::vector<Finding> findings_;
  std::map<std::string, size_t> index_of_cause_;
  std::map<std::pair<std::string, uint32_t>, size_t> finding_at_line_;
};

}  // namespace

std::vector<Finding> suspicious_sizes(const Program& program) {
  const SizeRules rules(program);
  SizeFindings findings(rules.calls());
  for (const SizedCall& call : rules.calls()) {
    if (Verdict verdict = rules.judge_size(call)) findings.add(call, std::move(*verdict));
    if (Verdict verdict = SizeRules::judge_fill(call)) findings.add(call, std::move(*verdict));
  }
  return findings.take();
}

}  // namespace warpgrind::source
