#include "ptx/parser.h"

#include <fmt/core.h>

#include <unordered_map>

#include "ptx/debug_info.h"
#include "ptx/debug_text.h"
#include "ptx/declaration.h"
#include "ptx/function_reader.h"
#include "ptx/lexer.h"
#include "ptx/limits.h"
#include "ptx/rename.h"

namespace warpgrind::ptx {
namespace {

class ModuleReader {
 public:
  explicit ModuleReader(std::string_view text)
      : lexer_(text),
        allowance_{limits::spare_registers + (text.size() / 4), limits::spare_initial_bytes + (text.size() * 4)} {}

  Module read() {
    read_header();
    while (!lexer_.at(Token::Kind::end)) read_statement();
    rename_uses(module_, aliases_);
    apply_debug_info(debug_, module_);
    return std::move(module_);
  }

 private:
  void read_header() {
    if (!lexer_.accept(".version")) lexer_.fail_expecting("`.version`");
    if (!lexer_.at(Token::Kind::number)) lexer_.fail_expecting("a version");
    module_.version = lexer_.take();
    if (!lexer_.accept(".target")) lexer_.fail_expecting("`.target`");
    module_.target = lexer_.expect_name();
    while (lexer_.accept(',')) module_.debug = lexer_.expect_name() == "debug" || module_.debug;
    if (lexer_.accept(".address_size") && !lexer_.accept("64")) lexer_.fail_expecting("an address size of 64");
  }

  void read_statement() {
    if (lexer_.accept(".file")) {
      read_file();
    } else if (lexer_.accept(".section")) {
      debug_.sections[lexer_.take()].read(lexer_);
    } else if (lexer_.accept(".pragma")) {
      lexer_.skip_statement();
    } else if (lexer_.accept(".alias")) {
      std::string& target = aliases_[std::string(lexer_.expect_name())];
      lexer_.expect(',');
      target = lexer_.expect_name();
      lexer_.expect(';');
    } else if (!lexer_.accept(';')) {
      read_entity();
    }
  }

  void read_file() {
    std::string& path = debug_.files[lexer_.expect_uint32()];
    path = lexer_.expect_string();
    // Clang gives the directory and the name apart.
    if (lexer_.at(Token::Kind::string)) {
      const std::string name = lexer_.expect_string();
      path = name.starts_with('/') ? name : path + "/" + name;
    }
    while (lexer_.accept(',')) lexer_.expect_integer();
  }

  Linkage read_linkage() {
    if (lexer_.accept(".visible")) return Linkage::visible;
    if (lexer_.accept(".extern")) return Linkage::external;
    if (lexer_.accept(".weak") || lexer_.accept(".common")) return Linkage::weak;
    return Linkage::internal;
  }

  void read_entity() {
    const Linkage linkage = read_linkage();
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      add_function(linkage);
      return;
    }
    const std::optional<Space> space = space_declared_by(lexer_.peek().text);
    if (!space || space == Space::param) lexer_.fail_expecting("a function or a variable");
    lexer_.take();
    const Qualifiers qualifiers = read_qualifiers(lexer_);
    do {
      Variable variable = read_variable(lexer_, *space, qualifiers, allowance_).variable;
      variable.linkage = linkage;
      add_variable(std::move(variable));
    } while (lexer_.accept(','));
    lexer_.expect(';');
  }

  void add_function(Linkage linkage) {
    FunctionDebugText debug;
    Function function = read_function(lexer_, allowance_, debug);
    function.linkage = linkage;
    const auto [entry, is_new] = functions_.emplace(function.name, module_.functions.size());
    if (is_new) {
      module_.functions.emplace_back();
      debug_.functions.emplace_back();
    } else if (!function.has_body) {
      return;
    }
    Function& slot = module_.functions[entry->second];
    if (slot.has_body || variables_.contains(function.name)) fail_defined_twice(function.name);
    slot = std::move(function);
    debug_.functions[entry->second] = std::move(debug);
  }

  void add_variable(Variable variable) {
    if (functions_.contains(variable.name)) fail_defined_twice(variable.name);
    const auto [entry, is_new] = variables_.emplace(variable.name, module_.variables.size());
    if (is_new) {
      module_.variables.push_back(std::move(variable));
    } else if (variable.linkage != Linkage::external) {
      Variable& earlier = module_.variables[entry->second];
      if (earlier.linkage != Linkage::external) fail_defined_twice(variable.name);
      earlier = std::move(variable);
    }
  }

  [[noreturn]] void fail_defined_twice(const std::string& name) const {
    lexer_.fail(fmt::format("`{}` is defined twice", name));
  }

  Lexer lexer_;
  Allowance allowance_;
  Module module_;
  DebugText debug_;
  Renaming aliases_;
  std::unordered_map<std::string, size_t> functions_;
  std::unordered_map<std::string, size_t> variables_;
};

}  // namespace

Module parse(std::string_view text) {
  if (text.size() > limits::text_size) {
    throw ParseError(1, fmt::format("the PTX is longer than {} MiB", limits::text_size >> 20));
  }
  return ModuleReader(text).read();
}

}  // namespace warpgrind::ptx
