// A PTX module as plain data. Names are resolved against their scopes here; what an instruction means is not.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "support/element_type.h"

namespace warpgrind::ptx {

// clang-format off
enum class Type : uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64, f16, f16x2, bf16, bf16x2, tf32, f32, f64,
};
// clang-format on

// Takes the name without its dot: `u32`.
std::optional<Type> type_named(std::string_view name);
std::string_view name_of(Type type);
// In bytes; 1 for a predicate.
uint32_t size_of(Type type);
bool is_signed(Type type);
// Of each value, where the type packs two. Bits and unsigned integers count as signed: nvcc moves an `int` as either.
ElementType element_type_of(Type type);

enum class Space : uint8_t { generic, global, shared, local, constant, param };

// A line of source, and the chain of calls that the compiler inlined on the way to it.
struct Location {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function;     // As the user would write it, without parameters.
  uint32_t inlined_at = 0;  // The call's index in `Function::locations`; 0 in the function's own body.
};

// What the debug sections say about a variable of the source.
struct SourceVariable {
  std::string name;
  uint64_t size = 0;
  uint64_t element_size = 0;         // Of the innermost array element; `size` where the variable is no array.
  std::vector<uint64_t> dimensions;  // Outermost first; 0 for an unknown bound; empty where it is no array.
  std::string file;
  uint32_t line = 0;
  ElementType type;     // Of the innermost element.
  ElementType pointee;  // Where that is a pointer: the innermost element behind it.
};

// The address of a variable or function, stored in another variable's initial value.
struct Relocation {
  uint64_t offset = 0;
  std::string symbol;
  int64_t addend = 0;
  uint8_t size = 8;        // Bytes stored; less than 8 under PTX's `mask()` operator.
  uint8_t first_byte = 0;  // Which byte of the address is stored first.
  bool generic = false;    // Written `generic(symbol)`: the generic address, not the one within the symbol's space.
};

enum class Linkage : uint8_t { internal, visible, weak, external };

struct Variable {
  std::string name;
  Space space = Space::global;
  Linkage linkage = Linkage::internal;
  Type type = Type::b8;
  uint64_t size = 0;  // In bytes; 0 for an array without a bound.
  uint32_t alignment = 1;
  bool managed = false;
  std::vector<uint8_t> initial_bytes;  // May be shorter than `size`; the rest is zero.
  std::vector<Relocation> relocations;
  std::optional<SourceVariable> source;
};

// A source variable that lives inside a `.local` depot.
struct DepotVariable {
  uint32_t depot = 0;  // Index in `Function::variables`.
  uint64_t offset = 0;
  SourceVariable source;
};

struct Register {
  std::string name;
  Type type = Type::b32;
  std::optional<SourceVariable> source;  // Where the debug sections place a variable in this register.
};

struct Operand {
  enum class Kind : uint8_t {
    reg,       // `index` in `Function::registers`. A vector register becomes a `list` of scalar ones.
    variable,  // `index` in `Function::variables`, plus `value` bytes.
    symbol,    // `name` of a variable or function of the module, plus `value` bytes.
    special,   // `name` of a special register: `%tid.x`. `WARP_SZ` becomes an integer.
    label,     // `index` in `Function::labels`.
    integer,   // `value`
    f32,       // `value` holds the bits.
    f64,       // `value` holds the bits.
    address,   // `[parts[0] + value]`, where the base may be an integer; texture operands have further parts.
    list,      // `{a, b}`, or a call's `(a, b)`.
    pair,      // `a|b`
    sink,      // `_`
  };

  Kind kind = Kind::sink;
  bool negated = false;  // `!p`, or `-a` in a video instruction.
  uint32_t index = 0;
  int64_t value = 0;
  std::string name;  // On a register, a video instruction's selector: `b0`, `h10`.
  std::vector<Operand> parts;
};

struct Instruction {
  std::string spelling;  // The opcode with its modifiers, as written: `ld.global.v2.u32`.
  std::optional<Operand> guard;
  // A call has exactly three: the list of results, the callee (a symbol or register) and the list of arguments.
  std::vector<Operand> operands;
  uint32_t location = 0;  // Index in `Function::locations`.
  // The statement could not be read: `spelling` quotes it, matches no opcode, and there are no operands.
  bool unreadable = false;

  // `ptx/spelling.h` tells the rest.
  std::string_view opcode() const;
};

struct Label {
  std::string name;
  uint32_t instruction = 0;       // Index of the instruction that follows; may be one past the last.
  std::vector<uint32_t> targets;  // For a `.branchtargets` list: indices of labels.
};

struct Function {
  std::string name;
  std::string source_name;  // As the user would write it, without parameters: `reduce<float>`.
  Linkage linkage = Linkage::internal;
  bool is_kernel = false;
  bool has_body = false;
  // Parameters, results and every variable declared in the body, nested scopes flattened.
  std::vector<Variable> variables;
  std::vector<uint32_t> parameters;            // Indices in `variables`.
  std::vector<uint32_t> results;               // Indices in `variables`.
  std::vector<DepotVariable> depot_variables;  // By depot, then offset. Those of disjoint scopes may overlap.
  std::vector<Register> registers;
  std::vector<Instruction> instructions;
  std::vector<Label> labels;        // Only those that a branch names.
  std::vector<Location> locations;  // Entry 0 stands for "unknown" and holds only the function's name.
  std::optional<std::array<uint32_t, 3>> max_threads;       // `.maxntid`
  std::optional<std::array<uint32_t, 3>> required_threads;  // `.reqntid`
  uint32_t min_blocks = 0;                                  // `.minnctapersm`
  uint32_t max_registers = 0;                               // `.maxnreg`
  std::optional<std::array<uint32_t, 3>> required_cluster;  // `.reqnctapercluster`
  uint32_t max_cluster = 0;                                 // `.maxclusterrank`
  bool needs_cluster = false;                               // `.explicitcluster`
  std::string unknown_directive;                            // One of those before its body.
};

// Each name stands once among the variables and functions: a definition replaces its declarations.
struct Module {
  std::string version;
  std::string target;
  bool debug = false;
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

}  // namespace warpgrind::ptx
