#include "gpu/instrument/calls.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "gpu/instrument/instructions.h"
#include "gpu/instrument/printf_call.h"
#include "gpu/instrument/protocol.h"
#include "gpu/instrument/routines.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;
using Stop = Probe::Stop;

bool is_call(const ptx::Instruction& instruction) { return instruction.opcode() == "call"; }

bool moves_parameter(const ptx::Instruction& instruction, std::string_view opcode) {
  return instruction.opcode() == opcode && ptx::Spelling(instruction.spelling).is_in(ptx::Space::param);
}

}  // namespace

Calls::Calls(Emitter& out, Instrumented& kernel) : out_(out), kernel_(kernel) {
  const std::vector<ptx::Instruction>& code = out.function.instructions;
  for (uint32_t position = 0; position < code.size(); ++position) {
    const ptx::Instruction& call = code[position];
    if (!is_call(call)) continue;
    if (call.operands[1].kind == Kind::reg) {
      uint32_t start = position;
      while (start > 0 && moves_parameter(code[start - 1], "st")) --start;
      indirect_[start] = position;
    } else if (out.surroundings.module.is_external(call.operands[1])) {
      for (const size_t list : {0, 2}) {
        for (const ptx::Operand& passed : call.operands[list].parts) replaced_[passed.index] = {out.temporary()};
      }
    }
  }
}

bool Calls::move_replaced(const ptx::Instruction& instruction) {
  const bool is_store = moves_parameter(instruction, "st");
  if (!is_store && !moves_parameter(instruction, "ld")) return false;
  const ptx::Operand& place = instruction.operands[is_store ? 0 : 1].parts[0];
  if (place.kind != Kind::variable || !is_replaced(place.index)) return false;
  Passed& passed = replaced_[place.index];
  const ptx::Operand& value = instruction.operands[is_store ? 1 : 0];
  if (is_store) passed.value = &value;
  if (value.kind == Kind::integer) out_.line("mov.u64 {}, {};", passed.holder, value.value);
  // The functions that are modelled pass only integers.
  if (value.kind != Kind::reg || out_.function.registers[value.index].type >= ptx::Type::f16) return true;
  const uint32_t bits = 8 * ptx::size_of(out_.function.registers[value.index].type);
  if (is_store) {
    out_.line("cvt.u64.u{} {}, {};", bits, passed.holder, out_.text_of(value));
  } else {
    out_.line("cvt.u{}.u64 {}, {};", bits, out_.text_of(value), passed.holder);
  }
  return true;
}

void Calls::stop(uint64_t site, const std::string& value) {
  kernel_.may_stop = true;
  out_.append(call_routine("", "record", {"%context", std::to_string(site << tag_shift | Message::stopped), value}));
  out_.line("exit;");
}

void Calls::stop(const ptx::Instruction& instruction, Probe probe, const std::string& value) {
  stop(out_.add_probe(instruction, std::move(probe)), value);
}

void Calls::resolve_callee(const ptx::Instruction& call) {
  const Surroundings& around = out_.surroundings;
  const std::string pointer = out_.text_of(call.operands[1]);
  const std::string is_good = out_.temporary(ptx::Type::pred);
  const std::string table = out_.temporary();
  const std::string resolved = out_.new_label();
  callee_ = out_.temporary();
  out_.line("sub.u64 {}, {}, {:#x};", callee_, pointer,
            first_function + (Address{around.module_number} << module_shift));
  out_.line("shr.u64 {0}, {0}, {1};", callee_, function_shift);
  out_.line("setp.lt.u64 {}, {}, {};", is_good, callee_, around.module.address_taken_functions().size());
  out_.line("@{} bra {};", is_good, resolved);
  stop(call, {.stop = Stop::bad_call}, pointer);
  out_.line("{}:\nmov.u64 {}, {};", resolved, table, function_table_name);
  out_.line("mad.lo.u64 {0}, {0}, 8, {1};\nld.global.u64 {0}, [{0}];", callee_, table);
}

void Calls::call_own(const ptx::Instruction& call) {
  const auto listed = [&](size_t list, bool as_prototype) {
    std::vector<std::string> items;
    for (const ptx::Operand& passed : call.operands[list].parts) {
      items.push_back(as_prototype ? declaration_of(out_.function.variables[passed.index], "_") : out_.text_of(passed));
    }
    if (list == 2) items.emplace_back(as_prototype ? ".param .b64 _, .param .b64 _" : "$passed, $listed");
    return items.empty() ? std::string() : fmt::format("({})", fmt::join(items, ", "));
  };
  const bool is_direct = call.operands[1].kind != Kind::reg;
  const std::string results = listed(0, false);
  out_.line("{{\n.param .b64 $passed;\nst.param.b64 [$passed], %context;");
  out_.line(".param .b64 $listed;\nst.param.b64 [$listed], %locals;");
  const std::string prototype = is_direct ? "" : out_.new_label();
  if (!is_direct) out_.line("{}: .callprototype {} _ {};", prototype, listed(0, true), listed(2, true));
  out_.line("{}call {}{}{}, {}{}{};\n}}", out_.guard_of(call), results, results.empty() ? "" : ", ",
            is_direct ? call.operands[1].name : callee_, listed(2, false), is_direct ? "" : ", ", prototype);
}

void Calls::print(uint32_t position, const Passed& format, const Passed& buffer, const std::string& result) {
  const PrintfCall known = describe_printf(out_, position, *format.value, *buffer.value);
  const std::string site =
      std::to_string(out_.add_probe(out_.function.instructions[position],
                                    {.access = {.width = 1, .value_width = 1}, .printf_arguments = known.arguments}));
  if (!known.has_literal_format) out_.append(call_routine("", "send_text", {"%context", site, format.holder}));
  for (const uint32_t offset : known.strings) {
    const std::string pointer = out_.temporary();
    out_.line("ld.u64 {}, [{}+{}];", pointer, buffer.holder, offset);
    out_.append(call_routine("", "send_text", {"%context", site, pointer}));
  }
  out_.append(
      call_routine("", "send_print", {"%context", site, format.holder, buffer.holder, std::to_string(known.bytes)}));
  out_.line("mov.u64 {}, {};", result, known.arguments ? known.arguments->size() : 0);
}

// PTX Interoperability, "System Calls".
void Calls::call_library(uint32_t position) {
  const ptx::Instruction& call = out_.function.instructions[position];
  const std::string& name = call.operands[1].name;
  const std::vector<ptx::Operand>& results = call.operands[0].parts;
  const std::string result = results.empty() ? out_.temporary() : replaced_[results[0].index].holder;
  std::vector<Passed> given;
  for (const ptx::Operand& argument : call.operands[2].parts) given.push_back(replaced_[argument.index]);
  const auto is = [&](std::string_view function, size_t count) {
    return name == function && given.size() == count && std::ranges::count(given, nullptr, &Passed::value) == 0;
  };
  kernel_.may_print |= name == "vprintf" || name == "__assertfail";
  if (is("vprintf", 2)) return print(position, given[0], given[1], result);
  if (is("malloc", 1) || is("free", 1)) {
    kernel_.uses_heap = true;
    std::vector<const Site*>& places = out_.surroundings.probes.heap_places;
    const std::string place = std::to_string(places.size() < freed_flag ? places.size() : 0);
    places.push_back(out_.site_of(call));
    if (name == "malloc") return out_.append(call_routine(result, "allocate", {"%context", place, given[0].holder}));
    return out_.append(
        call_routine("", "release", {"%context", place, given[0].holder, std::to_string(out_.add_probe(call, {}))}));
  }
  if (!is("__assertfail", 5)) {
    return stop(call, {.stop = Stop::unsupported, .unsupported = fmt::format("the device function `{}`", name)});
  }
  const uint64_t site = out_.add_probe(call, {.stop = Stop::assertion});
  out_.append(call_routine(
      "", "send_assertion",
      {"%context", std::to_string(site), given[0].holder, given[1].holder, given[2].holder, given[3].holder}));
  stop(site, given[0].holder);
}

bool Calls::emit(uint32_t position) {
  const std::vector<ptx::Instruction>& code = out_.function.instructions;
  if (const auto call = indirect_.find(position); call != indirect_.end()) resolve_callee(code[call->second]);
  const ptx::Instruction& instruction = code[position];
  const ptx::Spelling spelling(instruction.spelling);
  if (is_call(instruction) && !out_.surroundings.module.is_external(instruction.operands[1])) {
    call_own(instruction);
    return true;
  }
  if (!instruction.unreadable && !spelling.is_any_of({"call", "trap"})) return move_replaced(instruction);

  const std::string next = out_.new_label();
  out_.skip_unless_guard_holds(instruction, next);
  if (spelling.opcode() == "call") {
    call_library(position);
  } else if (spelling.opcode() == "trap") {
    stop(instruction, {.stop = Stop::trap});
  } else {
    stop(instruction,
         {.stop = Stop::unsupported, .unsupported = fmt::format("the statement `{}`", instruction.spelling)});
  }
  out_.line("{}:", next);
  return true;
}

}  // namespace warpgrind::gpu
