// The debug directives of a module as they were read. They refer forwards, so they are applied once all is parsed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/lexer.h"

namespace warpgrind::ptx {

// The bytes of a `.section`. A value that was written as a name holds the offset added to it.
struct Section {
  struct Reference {
    uint64_t offset = 0;
    std::string_view name;
  };

  std::string bytes;
  std::vector<Reference> references;  // By rising offset.
  std::unordered_map<std::string_view, uint64_t> labels;

  // Appends the block that follows a `.section` directive's name.
  void read(Lexer& lexer);
  // Empty where the value there is a plain number.
  std::string_view name_at(uint64_t offset) const;
};

struct Position {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;

  bool operator==(const Position&) const = default;
};

// One `.loc`.
struct LineMark {
  Position position;
  uint32_t inlined_at = 0;          // Index of an earlier mark of the function, or 0.
  std::string_view function_label;  // In `.debug_str`.
  uint64_t function_offset = 0;
};

struct PlacedLabel {
  std::string_view name;
  uint32_t instruction = 0;
};

// Until the debug information is applied, `Instruction::location` is an index in `marks`.
struct FunctionDebugText {
  std::vector<LineMark> marks = {LineMark{}};
  std::vector<PlacedLabel> labels;
  std::vector<uint32_t> text_lines;  // Where each instruction stands in the PTX, up to the first `.loc`.
};

struct DebugText {
  std::unordered_map<uint32_t, std::string> files;
  std::unordered_map<std::string_view, Section> sections;
  std::vector<FunctionDebugText> functions;  // Parallel to `Module::functions`.

  // Empty where the module has none.
  const Section& section(std::string_view name) const;
  std::string file(uint64_t number) const;
};

}  // namespace warpgrind::ptx
