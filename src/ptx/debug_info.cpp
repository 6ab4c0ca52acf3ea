// Optimised PTX states inlined calls in its `.loc` directives. Under `-G` a `.loc` holds only the innermost line, and
// the calls come from DWARF's ranges of labels. Both end up as the same chains of `Location`.
#include "ptx/debug_info.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <unordered_map>

#include "ptx/dwarf.h"
#include "ptx/dwarf_variables.h"
#include "ptx/limits.h"
#include "ptx/source_name.h"

namespace warpgrind::ptx {
namespace {

using dwarf::Entry;
using dwarf::Tag;

template <class Value>
using ByName = std::unordered_map<std::string_view, Value>;

template <class Value>
Value lookup(const ByName<Value>& table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? Value{} : found->second;
}

// Demangles each symbol once. Equal symbols give the same object.
class FunctionNames {
 public:
  const std::string& of(std::string_view symbol) {
    const auto [entry, is_new] = names_.try_emplace(symbol);
    if (is_new) entry->second = function_source_name(symbol);
    return entry->second;
  }

 private:
  ByName<std::string> names_;
};

// The body of the function itself, or of one call inlined into it.
struct Frame {
  const std::string* function = nullptr;
  uint32_t call = 0;  // Index in `Function::locations`.
};

// Fills one function's `locations`, each distinct one once.
class LocationTable {
 public:
  LocationTable(const DebugText& text, Function& function) : text_(text), function_(function) {
    function.locations = {Location{.function = function.source_name}};
  }

  Frame own_frame() const { return {&function_.source_name, 0}; }

  uint32_t index_of(const Position& position, Frame frame) {
    if (depths_[frame.call] == limits::inline_depth) return frame.call;
    const auto [entry, is_new] =
        indices_.try_emplace({position.line, position.column, position.file, frame.call, frame.function},
                             static_cast<uint32_t>(function_.locations.size()));
    if (is_new) {
      function_.locations.push_back(
          {text_.file(position.file), position.line, position.column, *frame.function, frame.call});
      depths_.push_back(depths_[frame.call] + 1);
    }
    return entry->second;
  }

 private:
  const DebugText& text_;
  Function& function_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, const std::string*>, uint32_t> indices_;
  std::vector<uint32_t> depths_ = {0};
};

class Annotator {
 public:
  Annotator(const DebugText& text, Module& module) : text_(text), module_(module), entries_(text) {}

  void run() {
    for (Variable& variable : module_.variables) module_variables_.emplace(variable.name, &variable);
    for (Function& function : module_.functions) {
      for (Variable& variable : function.variables) {
        // nvcc moves a shared variable that only one kernel uses into it, wherever the source declares it.
        if (variable.space == Space::shared) module_variables_.emplace(variable.name, &variable);
      }
    }
    const ByName<std::span<const Entry>> bodies = find_bodies();
    for (size_t i = 0; i < module_.functions.size(); ++i) {
      Function& function = module_.functions[i];
      const FunctionDebugText& debug = text_.functions[i];
      const std::span<const Entry> body =
          debug.labels.empty() ? std::span<const Entry>() : lookup(bodies, debug.labels[0].name);
      function.source_name = names_.of(function.name);
      locate_instructions(function, debug, body);
      name_locals(function, body);
    }
    name_module_variables();
  }

 private:
  // The entries inside each function, by the label at its start.
  ByName<std::span<const Entry>> find_bodies() const {
    ByName<std::span<const Entry>> bodies;
    const std::vector<Entry>& all = entries_.all();
    for (auto entry = all.begin(); entry != all.end(); ++entry) {
      if (entry->tag != Tag::subprogram || entry->range.from.empty() || entry->depth > limits::nesting) continue;
      const auto end =
          std::find_if(entry + 1, all.end(), [&](const Entry& next) { return next.depth <= entry->depth; });
      bodies.emplace(entry->range.from, std::span(entry + 1, end));
    }
    return bodies;
  }

  const std::string& name_of_inlined(const Entry& call) {
    const Entry* callee = entries_.at(call.origin);
    if (callee != nullptr && callee->name.empty()) callee = entries_.at(callee->origin);
    if (callee == nullptr) return names_.of("");
    return names_.of(callee->linkage_name.empty() ? callee->name : callee->linkage_name);
  }

  const std::string& name_of_inlined(const LineMark& mark) {
    const Section& strings = text_.section(".debug_str");
    const uint64_t start = lookup(strings.labels, mark.function_label) + mark.function_offset;
    return names_.of(start < strings.bytes.size() ? &strings.bytes[start] : "");
  }

  // The innermost frame of each instruction. Entries come outermost first, so later ones overwrite.
  std::vector<Frame> frames_from_dwarf(const Function& function, const FunctionDebugText& debug,
                                       std::span<const Entry> body, LocationTable& table) {
    std::vector<Frame> frames(function.instructions.size(), table.own_frame());
    ByName<uint32_t> labels;
    std::vector<std::pair<uint32_t, Frame>> open_calls;  // With their entries' depths.
    for (const Entry& entry : body) {
      while (!open_calls.empty() && open_calls.back().first >= entry.depth) open_calls.pop_back();
      if (entry.tag != Tag::inlined_subroutine) continue;
      if (labels.empty()) {
        for (const PlacedLabel& label : debug.labels) labels.emplace(label.name, label.instruction);
      }
      const Frame caller = open_calls.empty() ? table.own_frame() : open_calls.back().second;
      const Frame frame{&name_of_inlined(entry), table.index_of(entry.position, caller)};
      open_calls.emplace_back(entry.depth, frame);
      for (const dwarf::Range& range : entries_.ranges_of(entry)) {
        if (!labels.contains(range.from)) continue;
        const uint32_t from = lookup(labels, range.from);
        std::fill(frames.begin() + from, frames.begin() + std::max(from, lookup(labels, range.to)), frame);
      }
    }
    return frames;
  }

  void locate_instructions(Function& function, const FunctionDebugText& debug, std::span<const Entry> body) {
    LocationTable table(text_, function);
    const std::vector<Frame> frames = frames_from_dwarf(function, debug, body, table);
    std::vector<uint32_t> resolved(debug.marks.size());
    uint32_t previous_mark = 0;
    uint32_t location = 0;
    for (size_t i = 0; i < function.instructions.size(); ++i) {
      const uint32_t mark = function.instructions[i].location;
      // A line belongs to the frame in which it was stated, even where a range ends before the next `.loc`.
      if (mark != previous_mark) {
        location = debug.marks[mark].inlined_at == 0 ? table.index_of(debug.marks[mark].position, frames[i])
                                                     : locate_mark(debug, mark, table, resolved, 0);
      }
      previous_mark = mark;
      function.instructions[i].location = location;
    }
  }

  uint32_t locate_mark(const FunctionDebugText& debug, uint32_t index, LocationTable& table,
                       std::vector<uint32_t>& resolved, uint32_t depth) {
    if (resolved[index] != 0) return resolved[index];
    const LineMark& mark = debug.marks[index];
    Frame frame = table.own_frame();
    if (mark.inlined_at != 0 && depth < limits::inline_depth) {
      frame = {&name_of_inlined(mark), locate_mark(debug, mark.inlined_at, table, resolved, depth + 1)};
    }
    return resolved[index] = table.index_of(mark.position, frame);
  }

  static bool is_variable(const Entry& entry) {
    return entry.tag == Tag::variable || entry.tag == Tag::formal_parameter;
  }

  void name_locals(Function& function, std::span<const Entry> body) const {
    if (body.empty()) return;
    ByName<Register*> registers(function.registers.size());
    for (Register& reg : function.registers) registers.emplace(reg.name, &reg);
    ByName<Variable*> variables;
    for (Variable& variable : function.variables) variables.emplace(variable.name, &variable);

    for (const Entry& entry : body) {
      if (!is_variable(entry)) continue;
      const std::optional<SourceVariable> source = describe_variable(text_, entries_, entry);
      if (!source) continue;
      for (const dwarf::Home& home : entries_.homes_of(entry)) {
        if (Register* reg = lookup(registers, home.register_name)) {
          if (!reg->source) reg->source = source;
        } else if (Variable* variable = lookup(variables, home.variable)) {
          place(function, *variable, home.offset, *source);
        }
      }
    }
    const auto extent = [](const DepotVariable& variable) {
      return std::tie(variable.depot, variable.offset, variable.source.size);
    };
    std::ranges::stable_sort(function.depot_variables, {}, extent);
    const auto repeats = std::ranges::unique(function.depot_variables, {}, extent);
    function.depot_variables.erase(repeats.begin(), repeats.end());
  }

  static void place(Function& function, Variable& variable, uint64_t offset, const SourceVariable& source) {
    if (variable.space == Space::param && offset == 0) variable.source = source;
    if (variable.space == Space::local && offset <= variable.size && source.size <= variable.size - offset) {
      function.depot_variables.push_back(
          {static_cast<uint32_t>(&variable - function.variables.data()), offset, source});
    }
  }

  void name_module_variables() {
    for (const Entry& entry : entries_.all()) {
      if (entry.tag != Tag::variable || entry.location_list) continue;
      for (const dwarf::Home& home : entries_.homes_of(entry)) {
        Variable* variable = lookup(module_variables_, home.variable);
        if (variable == nullptr || home.offset != 0) continue;
        if (auto source = describe_variable(text_, entries_, entry)) variable->source = std::move(source);
      }
    }
  }

  const DebugText& text_;
  Module& module_;
  dwarf::Entries entries_;
  FunctionNames names_;
  ByName<Variable*> module_variables_;
};

}  // namespace

void apply_debug_info(const DebugText& text, Module& module) {
  Annotator(text, module).run();
  // Only among functions that have lines does their lack tell that a function is one of the compiler's own.
  if (std::ranges::any_of(text.functions, [](const FunctionDebugText& debug) { return debug.marks.size() > 1; }))
    return;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    Function& function = module.functions[index];
    for (size_t i = 0; i < function.instructions.size(); ++i) {
      function.instructions[i].location = function.locations.size();
      function.locations.push_back({"<ptx>", text.functions[index].text_lines[i], 0, function.source_name});
    }
  }
}

}  // namespace warpgrind::ptx
