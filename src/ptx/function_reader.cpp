#include "ptx/function_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "ptx/instruction_reader.h"
#include "ptx/parse_error.h"
#include "ptx/scopes.h"

namespace warpgrind::ptx {
namespace {

struct PositionHash {
  size_t operator()(const Position& position) const {
    return (((size_t{position.file} * 1000003) + position.line) * 1009) + position.column;
  }
};

// A name used as a branch target, which may be defined further on in its block or in one around it.
struct LabelUse {
  std::string name;
  bool in_list = false;
  uint32_t owner = 0;  // The instruction, or with `in_list` the label of a `.branchtargets` list.
  uint32_t position = 0;
};

struct LabelDefinition {
  PlacedLabel place;
  std::optional<uint32_t> index;  // In `Function::labels`, once something has used it.
};

struct Block {
  std::vector<LabelUse> uses;
  std::vector<LabelDefinition> definitions;
};

class FunctionReader {
 public:
  FunctionReader(Lexer& lexer, Allowance& allowance, FunctionDebugText& debug)
      : lexer_(lexer), allowance_(allowance), debug_(debug) {}

  Function read() {
    scopes_.open();
    function_.is_kernel = lexer_.take() == ".entry";
    if (lexer_.at('(')) function_.results = read_parameters();
    function_.name = lexer_.expect_name();
    if (lexer_.at('(')) function_.parameters = read_parameters();
    read_tuning();
    if (!lexer_.accept(';')) read_body();
    return std::move(function_);
  }

 private:
  uint32_t next_instruction() const { return static_cast<uint32_t>(function_.instructions.size()); }

  uint32_t declare_variable(Space space, const Qualifiers& qualifiers) {
    Declared declared = read_variable(lexer_, space, qualifiers, allowance_);
    const auto index = static_cast<uint32_t>(function_.variables.size());
    function_.variables.push_back(std::move(declared.variable));
    scopes_.declare(declared.name, {.index = index});
    return index;
  }

  std::vector<uint32_t> read_parameters() {
    std::vector<uint32_t> indices;
    lexer_.expect('(');
    if (lexer_.accept(')')) return indices;
    do {
      if (!lexer_.accept(".param")) lexer_.fail_expecting("`.param`");
      indices.push_back(declare_variable(Space::param, read_qualifiers(lexer_)));
    } while (lexer_.accept(','));
    lexer_.expect(')');
    return indices;
  }

  void read_tuning() {
    while (lexer_.at(Token::Kind::directive)) {
      const std::string_view directive = lexer_.take();
      if (directive == ".pragma") lexer_.skip_statement();
      std::array<uint32_t, 3> extent = {1, 1, 1};
      for (uint32_t& value : extent) {
        if (lexer_.at(Token::Kind::number)) value = lexer_.expect_uint32();
        if (!lexer_.accept(',')) break;
      }
      note_directive(directive, extent);
    }
  }

  void note_directive(std::string_view directive, const std::array<uint32_t, 3>& extent) {
    constexpr std::array hints = {".pragma", ".noreturn", ".maxnctapersm", ".abi_preserve", ".abi_preserve_control"};
    if (directive == ".maxntid") {
      function_.max_threads = extent;
    } else if (directive == ".reqntid") {
      function_.required_threads = extent;
    } else if (directive == ".minnctapersm") {
      function_.min_blocks = extent[0];
    } else if (directive == ".maxnreg") {
      function_.max_registers = extent[0];
    } else if (directive == ".reqnctapercluster") {
      function_.required_cluster = extent;
    } else if (directive == ".maxclusterrank") {
      function_.max_cluster = extent[0];
    } else if (directive == ".explicitcluster") {
      function_.needs_cluster = true;
    } else if (std::ranges::count(hints, directive) == 0) {
      function_.unknown_directive = directive;
    }
  }

  void read_body() {
    function_.has_body = true;
    lexer_.expect('{');
    open_block();
    while (!blocks_.empty()) {
      if (lexer_.at(Token::Kind::end)) lexer_.fail_expecting("`}`");
      if (lexer_.accept('{')) {
        open_block();
      } else if (lexer_.accept('}')) {
        close_block();
      } else if (lexer_.at(Token::Kind::directive)) {
        read_directive();
      } else if (!lexer_.accept(';')) {
        read_statement();
      }
    }
  }

  void open_block() {
    lexer_.check_nesting(blocks_.size());
    blocks_.emplace_back();
    scopes_.open();
  }

  void close_block() {
    Block block = std::move(blocks_.back());
    blocks_.pop_back();
    scopes_.close();
    if (block.uses.empty()) return;
    std::unordered_map<std::string_view, LabelDefinition*> defined(block.definitions.size());
    for (LabelDefinition& definition : block.definitions) defined.emplace(definition.place.name, &definition);
    for (LabelUse& use : block.uses) {
      if (const auto found = defined.find(use.name); found != defined.end()) {
        resolve(use, *found->second);
      } else if (!blocks_.empty()) {
        blocks_.back().uses.push_back(std::move(use));
      } else {
        lexer_.fail(fmt::format("`{}` branches to `{}`, which it does not define", function_.name, use.name));
      }
    }
  }

  uint32_t index_of(LabelDefinition& definition) {
    if (!definition.index) {
      definition.index = static_cast<uint32_t>(function_.labels.size());
      function_.labels.push_back({std::string(definition.place.name), definition.place.instruction});
    }
    return *definition.index;
  }

  void resolve(const LabelUse& use, LabelDefinition& definition) {
    const uint32_t index = index_of(definition);
    if (use.in_list) {
      function_.labels[use.owner].targets[use.position] = index;
    } else {
      function_.instructions[use.owner].operands[use.position] = {.kind = Operand::Kind::label, .index = index};
    }
  }

  void read_directive() {
    const Token start = lexer_.peek();
    const std::string_view directive = lexer_.take();
    if (directive == ".loc") {
      read_line_mark();
    } else if (directive == ".reg") {
      read_registers();
    } else if (const std::optional<Space> space = space_declared_by(directive)) {
      const Qualifiers qualifiers = read_qualifiers(lexer_);
      do {
        declare_variable(*space, qualifiers);
      } while (lexer_.accept(','));
      lexer_.expect(';');
    } else if (directive == ".branchtargets") {
      read_branch_targets();
    } else if (directive == ".pragma" || directive == ".callprototype" || directive == ".calltargets") {
      lexer_.skip_statement();
    } else {
      Instruction instruction{.location = locate_next()};
      give_up_on(instruction, start);
      function_.instructions.push_back(std::move(instruction));
    }
  }

  void read_registers() {
    const Qualifiers qualifiers = read_qualifiers(lexer_);
    do {
      const std::string_view name = lexer_.expect_name();
      const Scopes::Meaning first{true, static_cast<uint32_t>(function_.registers.size()), qualifiers.vector_length};
      if (lexer_.accept('<')) {
        const uint32_t count = lexer_.expect_uint32();
        lexer_.expect('>');
        for (uint32_t i = 0; i < count; ++i) add_register(std::string(name) + std::to_string(i), qualifiers);
        scopes_.declare_range(name, count, first);
      } else {
        add_register(std::string(name), qualifiers);
        scopes_.declare(name, first);
      }
    } while (lexer_.accept(','));
    lexer_.expect(';');
  }

  void add_register(const std::string& name, const Qualifiers& qualifiers) {
    constexpr size_t name_bytes_per_register = 64;
    const uint64_t cost = qualifiers.vector_length * (1 + (name.size() / name_bytes_per_register));
    if (cost > allowance_.registers) lexer_.fail("the module declares too many registers");
    allowance_.registers -= cost;
    for (uint32_t i = 0; i < qualifiers.vector_length; ++i) function_.registers.push_back({name, qualifiers.type});
  }

  void read_branch_targets() {
    Block& block = blocks_.back();
    if (block.definitions.empty()) lexer_.fail("`.branchtargets` needs a label");
    const uint32_t list = index_of(block.definitions.back());
    std::vector<uint32_t>& targets = function_.labels[list].targets;
    do {
      block.uses.push_back({std::string(lexer_.expect_name()), true, list, static_cast<uint32_t>(targets.size())});
      targets.push_back(0);
    } while (lexer_.accept(','));
    lexer_.expect(';');
  }

  Position read_position() { return {lexer_.expect_uint32(), lexer_.expect_uint32(), lexer_.expect_uint32()}; }

  // PTX ISA, "Debugging Directives: .loc". `inlined_at` means the latest `.loc` with that position.
  void read_line_mark() {
    LineMark mark{read_position()};
    while (lexer_.accept(',')) {
      if (lexer_.accept("function_name")) {
        mark.function_label = lexer_.take();
        if (lexer_.accept('+')) mark.function_offset = lexer_.expect_integer();
      } else if (lexer_.accept("inlined_at")) {
        const Position call = read_position();
        const auto found = latest_marks_.find(call);
        mark.inlined_at = found != latest_marks_.end() ? found->second : add_mark({call});
      } else {
        lexer_.fail_expecting("`function_name` or `inlined_at`");
      }
    }
    const uint32_t index = add_mark(mark);
    // Line 0 marks code that the compiler made up or merged; the line before is the best guess at its cause.
    if (mark.position.line != 0) mark_ = index;
  }

  uint32_t locate_next() {
    if (debug_.marks.size() == 1) debug_.text_lines.push_back(lexer_.line());
    return mark_;
  }

  uint32_t add_mark(const LineMark& mark) {
    debug_.marks.push_back(mark);
    return latest_marks_[mark.position] = static_cast<uint32_t>(debug_.marks.size() - 1);
  }

  void read_statement() {
    const Token start = lexer_.peek();
    if (lexer_.accept(Token::Kind::name)) {
      if (lexer_.accept(':')) {
        debug_.labels.push_back({start.text, next_instruction()});
        blocks_.back().definitions.push_back({debug_.labels.back()});
        return;
      }
      lexer_.rewind(start);
    }
    Instruction& instruction = function_.instructions.emplace_back();
    instruction.location = locate_next();
    try {
      if (lexer_.accept('@')) instruction.guard = read_guard(lexer_, scopes_);
      read_instruction(lexer_, scopes_, instruction);
    } catch (const ParseError&) {
      give_up_on(instruction, start);
    }
    if (instruction.opcode() == "bra" || instruction.opcode() == "brx") note_target(instruction);
  }

  void note_target(const Instruction& branch) {
    if (branch.operands.empty() || branch.operands.back().kind != Operand::Kind::symbol) return;
    const auto position = static_cast<uint32_t>(branch.operands.size() - 1);
    blocks_.back().uses.push_back({branch.operands.back().name, false, next_instruction() - 1, position});
  }

  void give_up_on(Instruction& instruction, const Token& start) {
    constexpr size_t longest_quote = 80;
    lexer_.rewind(start);
    std::string quote(lexer_.skip_statement().substr(0, longest_quote));
    std::ranges::replace_if(quote, [](char c) { return c < ' '; }, ' ');
    instruction.spelling = "<" + quote + ">";
    instruction.unreadable = true;
  }

  Lexer& lexer_;
  Allowance& allowance_;
  FunctionDebugText& debug_;
  Function function_;
  Scopes scopes_;
  std::vector<Block> blocks_;
  std::unordered_map<Position, uint32_t, PositionHash> latest_marks_;
  uint32_t mark_ = 0;
};

}  // namespace

Function read_function(Lexer& lexer, Allowance& allowance, FunctionDebugText& debug) {
  return FunctionReader(lexer, allowance, debug).read();
}

}  // namespace warpgrind::ptx
