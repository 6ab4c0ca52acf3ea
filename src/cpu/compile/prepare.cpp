#include "cpu/compile/prepare.h"

#include <map>
#include <utility>

#include "cpu/base/addresses.h"
#include "cpu/machine/control.h"

namespace warpgrind::cpu {

using Kind = ir::ValueInfo::Kind;

void place_locals(ir::Function& function, Routine& routine, bool is_kernel) {
  // A return address and a saved register. A GPU's frames are no smaller, so no overflow is made up.
  constexpr uint32_t bare_frame_bytes = 16;
  routine.stack_bytes = bare_frame_bytes;
  const ir::Value first_local = function.leaf({Kind::argument, true, function.argument_count});
  std::map<uint32_t, uint32_t> objects;
  std::map<ir::Value, ir::Value> addresses;
  std::vector<ir::Instruction> sums;
  function.for_each_use([&](ir::Value& use) {
    const ir::ValueInfo info = function.values[use];
    if (info.kind != Kind::local_address) return;
    const auto [object, is_new] = objects.try_emplace(info.index, routine.locals.size());
    if (is_new) {
      const auto& description = function.locals[info.index];
      routine.locals.push_back({description, routine.local_words});
      routine.local_words += (description->size + 3) / 4;
      if (!description->source.dimensions.empty()) routine.stack_bytes += description->size;
    }
    ir::Value& address = addresses[use];
    if (address == ir::no_value) {
      const uint64_t number = addresses::local(object->second) + info.bits;
      address = is_kernel
                    ? function.constant(number, true)
                    : ir::Emitter(function, sums, nullptr)
                          .compute("add.s64", {first_local, function.constant(number - addresses::local(0), true)});
    }
    use = address;
  });
  function.blocks[0].code.insert(function.blocks[0].code.begin(), sums.begin(), sums.end());
}

OriginId origin_of_unset(const ir::Function& function, ir::Value undefined) {
  return intern_origin(
      {.cause = Origin::Cause::unset_variable, .object = function.unset[function.values[undefined].index]});
}

void materialize_undefined(ir::Function& function) {
  static constexpr ir::Effect make_undefined{.run = run_make_undefined, .makes_undefined = true};
  for (ir::Block& block : function.blocks) {
    const auto materialize = [&](ir::Value& use) {
      if (!function.is(use, Kind::undefined)) return;
      const OriginId origin = origin_of_unset(function, use);
      use = function.new_result(function.is_wide(use));
      block.code.push_back(
          {.opcode = ir::Opcode::effect, .results = {use}, .effect = &make_undefined, .immediate = origin});
    };
    for (ir::Instruction& instruction : std::exchange(block.code, {})) {
      for (ir::Value& input : instruction.inputs) materialize(input);
      block.code.push_back(std::move(instruction));
    }
    if (block.end == ir::Block::End::branch) materialize(block.condition);
  }
}

}  // namespace warpgrind::cpu
