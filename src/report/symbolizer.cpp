#include "report/symbolizer.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "report/source_files.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

template <typename T>
using Malloced = std::unique_ptr<T, decltype([](T* memory) { std::free(memory); })>;

std::string function_of_symbol(const char* symbol) {
  if (symbol == nullptr) return {};
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const Malloced<char> signature(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr));
  return signature ? plain_function_name(signature.get()) : symbol;
}

const char* text_attribute(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

std::string function_of(Dwarf_Die* die) {
  const char* linkage_name = text_attribute(die, DW_AT_linkage_name);
  if (linkage_name != nullptr) return function_of_symbol(linkage_name);
  const char* name = text_attribute(die, DW_AT_name);
  return name != nullptr ? plain_function_name(name) : "";
}

std::string path_in(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return {};
  const char* folder = text_attribute(unit, DW_AT_comp_dir);
  return *file == '/' || folder == nullptr ? file : std::string(folder) + '/' + file;
}

// Collects the function that holds `address` and the calls inlined there, outermost first.
bool find_functions(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die die;
  if (dwarf_child(parent, &die) != 0) return false;
  do {
    const int tag = dwarf_tag(&die);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) == 1) {
      if (is_function) functions.push_back(die);
      find_functions(&die, address, functions);
      return true;
    }
    // A lambda's code is described inside the function that defines it, yet lies elsewhere.
    if (functions.empty() && find_functions(&die, address, functions)) return true;
  } while (dwarf_siblingof(&die, &die) == 0);
  return false;
}

bool is_restricted(Dwarf_Die die) {
  for (Dwarf_Attribute type; dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &type), &die) != nullptr;) {
    const int tag = dwarf_tag(&die);
    if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_typedef)
      return tag == DW_TAG_restrict_type;
  }
  return false;
}

bool is_support_library(std::string_view module) {
  constexpr std::array prefixes = {"libwarpgrind_", "libasan.", "libc.so", "libstdc++.", "libgcc_s.", "ld-linux"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return file_name_of(module).starts_with(prefix); });
}

// nvcc turns a launch into a host function named like the kernel, which calls one or two stubs.
void drop_launch_stubs(Stack& stack) {
  constexpr std::string_view stub_mark = "__device_stub_";
  size_t end = stack.size();
  while (end > 0 && !contains(stack[end - 1].function, stub_mark)) --end;
  if (end == 0) return;
  if (end < stack.size()) {
    const std::string& stub = stack[end - 1].function;
    const std::string name(unqualified(stack[end].function));
    if (contains(stub, std::to_string(name.size()) + name) || stub.ends_with(std::string(stub_mark) + name)) ++end;
  }
  stack.erase(stack.begin(), stack.begin() + end);
}

}  // namespace

class Symbolizer::Module {
 public:
  explicit Module(const std::string& path) : path_(path) {
    // Only the file's own debug information counts: looking for more could reach out to the network.
    static constexpr Dwfl_Callbacks callbacks = {.find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr,
                                                                      const char*, const char*, GElf_Word,
                                                                      char**) { return -1; }};
    session_.reset(dwfl_begin(&callbacks));
    module_ = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  const Stack& frames_at(uint64_t address) {
    const auto [known, is_new] = frames_.try_emplace(address);
    if (is_new) known->second = look_up(address);
    return known->second;
  }

  std::vector<uint32_t> restricted_parameters(uint64_t address) const {
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = module_ != nullptr ? dwfl_module_addrdie(module_, address, &bias) : nullptr;
    std::vector<Dwarf_Die> functions;
    Dwarf_Die child;
    if (unit == nullptr || !find_functions(unit, address - bias, functions) || functions.empty() ||
        dwarf_child(functions.data(), &child) != 0) {
      return {};
    }
    std::vector<uint32_t> positions;
    uint32_t position = 0;
    do {
      if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
      if (is_restricted(child)) positions.push_back(position);
      ++position;
    } while (dwarf_siblingof(&child, &child) == 0);
    return positions;
  }

 private:
  Stack look_up(uint64_t address) const {
    Frame frame{.host_address = address, .module = path_};
    if (module_ == nullptr) return {frame};
    frame.function = function_of_symbol(dwfl_module_addrname(module_, address));
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
    Dwarf_Line* line = unit != nullptr ? dwarf_getsrc_die(unit, address - bias) : nullptr;
    int number = 0;
    if (line == nullptr || dwarf_lineno(line, &number) != 0) return {frame};
    int column = 0;
    dwarf_linecol(line, &column);
    frame.column = column;
    frame.file = path_in(unit, dwarf_linesrc(line, nullptr, nullptr));
    frame.line = number;

    std::vector<Dwarf_Die> functions;
    find_functions(unit, address - bias, functions);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    Stack frames;
    for (; functions.size() > 1; functions.pop_back()) {
      Dwarf_Die* inlined = &functions.back();
      frames.push_back(frame);
      frames.back().function = function_of(inlined);
      frame.file = path_in(unit, dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), nullptr, nullptr));
      frame.line = number_attribute(inlined, DW_AT_call_line);
      frame.column = number_attribute(inlined, DW_AT_call_column);
    }
    frames.push_back(frame);
    return frames;
  }

  std::string path_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::map<uint64_t, Stack> frames_;
};

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

Symbolizer::Module& Symbolizer::module_at(const std::string& path) {
  std::unique_ptr<Module>& module = modules_[path];
  if (!module) module = std::make_unique<Module>(path);
  return *module;
}

std::vector<uint32_t> Symbolizer::restricted_parameters(const Frame& frame) {
  return module_at(frame.module).restricted_parameters(frame.host_address);
}

const Stack& Symbolizer::frames_at(const Frame& address) {
  static const Stack none;
  if (address.module.empty() || is_support_library(address.module)) return none;
  return module_at(address.module).frames_at(address.host_address);
}

void Symbolizer::add_allocating_calls(const Stack& calls) {
  for (const Frame& call : calls) allocating_calls_[call.module].insert(call.host_address);
}

Stack Symbolizer::allocating_calls_near(const Stack& stack) {
  constexpr int most_on_a_line = 12;
  Stack near;
  for (const Frame& frame : stack) {
    const std::set<uint64_t>& calls = allocating_calls_[frame.module];
    const auto own = calls.find(frame.host_address);
    if (own == calls.end()) continue;
    const auto end = std::ranges::next(own, most_on_a_line, calls.end());
    for (auto call = std::ranges::prev(own, most_on_a_line, calls.begin()); call != end; ++call)
      near.push_back({.host_address = *call, .module = frame.module});
  }
  return near;
}

Ranks Symbolizer::ranks_of(const Stack& stack) {
  const auto columns_in = [&](const Stack& addresses) {
    std::map<Ranks::key_type, std::set<uint32_t>> columns;
    for (const Frame& address : addresses) {
      for (const Frame& frame : frames_at(address))
        columns[{display_path(frame.file), frame.line}].insert(frame.column);
    }
    return columns;
  };
  auto of_calls = columns_in(allocating_calls_near(stack));
  Ranks ranks;
  for (const auto& [line, own] : columns_in(stack)) {
    const std::set<uint32_t>& all = of_calls[line];
    const auto place = all.find(*own.begin());
    if (own.size() == 1 && place != all.end() && !all.contains(0))
      ranks[line] = {static_cast<size_t>(std::distance(all.begin(), place)), all.size()};
  }
  return ranks;
}

Stack Symbolizer::resolve(const Stack& stack) {
  Stack resolved;
  for (const Frame& frame : stack) {
    if (frame.host_address == 0 || !frame.file.empty()) {
      resolved.push_back(frame);
    } else {
      for (const Frame& call : frames_at(frame)) resolved.emplace_back(call).column = 0;
    }
  }
  std::erase_if(resolved, [](const Frame& frame) { return frame.function == "_start"; });
  drop_launch_stubs(resolved);
  return resolved;
}

}  // namespace warpgrind
