// The functions that the driver supplies to device code. PTX Interoperability, "System Calls".
#include <algorithm>
#include <array>
#include <atomic>

#include "cpu/machine/block.h"
#include "cpu/machine/control.h"
#include "cpu/machine/target.h"
#include "cpu/ops/rules.h"
#include "model/printf_format.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

// One lane's view of memory, with bounds and definedness checked.
class LaneReader final : public PrintfMemory {
 public:
  LaneReader(const Op* op, Warp& warp, uint32_t lane) : op_(op), warp_(warp), lane_(lane) {
    byte_read_.access = {.site = op->details->site, .width = 1, .value_width = 1};
  }

  uint64_t input(size_t index) const {
    return warp_.read(op_->details->operand(op_->details->result_count + index), lane_).value;
  }

  std::optional<uint64_t> argument(uint32_t offset, uint32_t size) override {
    const Address address = input(1) + offset;
    const Target target = find_target(warp_, address);
    if (target.object == nullptr || address % size != 0 || address - target.base + size > target.object->size)
      return std::nullopt;
    return read(target, address, size);
  }

  std::string text(Address address, size_t max_length) override {
    std::string text;
    for (; text.size() < max_length && !spoiled_; ++address) {
      const Target target = find_target(warp_, address);
      if (find_problem(target, address, byte_read_)) {
        report_bad_access(warp_, byte_read_, address, lane_bit(lane_));
        break;
      }
      const auto character = static_cast<char>(read(target, address, 1));
      if (character == 0) break;
      text += character;
    }
    return text;
  }

 private:
  uint64_t read(const Target& target, Address address, uint32_t size) {
    const Datum datum = target.read(warp_, op_->details->site, address - target.base, size, lane_);
    if (datum.unset && !spoiled_ && datum.unset.origin != poison) {
      warp_.block().launch().report({warp_.threads(op_->details->site, lane_bit(lane_)),
                                     UndefinedUse{UndefinedUse::Use::output, datum.unset.origin}});
    }
    spoiled_ |= static_cast<bool>(datum.unset);
    return datum.value;
  }

  const Op* op_;
  Warp& warp_;
  uint32_t lane_;
  MemoryForm byte_read_;
  bool spoiled_ = false;  // An undefined value has been read, so pointers may be wild.
};

constexpr size_t max_format_length = 1 << 16;

const Op* run_printf(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaunchState& launch = warp.block().launch();
  const OpNotes& notes = *op->details->notes;
  const auto passed = notes.printf_arguments_known ? std::optional(std::span(notes.printf_arguments)) : std::nullopt;
  warp.answer_position_request(op);
  std::string output;
  for (const uint32_t lane : EachLane(warp.active)) {
    LaneReader reader(op, warp, lane);
    Printed printed = format_printf(reader.text(reader.input(0), max_format_length), passed, reader);
    if (printed.problem) launch.report({warp.threads(op->details->site, lane_bit(lane)), *printed.problem});
    output += printed.text;
    warp.write(op->details->operand(0), lane, {reader.input(0) == 0 ? ~uint64_t{0} : printed.arguments, {}});
  }
  launch.print(warp.block().index(), std::move(output), warp.full_site(op->details->site));
  return op + 1;
}

const Op* run_assertion_failure(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaunchState& launch = warp.block().launch();
  std::string condition;
  for (const uint32_t lane : EachLane(warp.active)) {
    LaneReader reader(op, warp, lane);
    const auto text = [&](size_t input) { return reader.text(reader.input(input), max_format_length); };
    condition = text(0);
    launch.print_assertion(failed_assertion_text(launch.launch, warp.threads(op->details->site, lane_bit(lane)),
                                                 condition, text(1), reader.input(2), text(3)));
  }
  return end_launch(op, warp, FailedAssertion{condition}, LaunchResult::Ending::assertion);
}

const Op* run_malloc(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const LaneMask spoiled = warp.check_defined(op, op->slots[1], UndefinedUse::Use::argument);
  const Site* site = warp.full_site(op->details->site);
  for (const uint32_t lane : EachLane(warp.active)) {
    const uint64_t size = warp.input<uint64_t>(op->slots[1])[lane];
    const Datum block = has_lane(spoiled, lane) ? Datum{0, UnsetBits::whole(poison)}
                                                : Datum{warp.block().launch().heap.allocate(warp, size, site), {}};
    warp.write(op->details->operand(0), lane, block);
  }
  warp.block().note_change();
  return op + 1;
}

const Op* run_free(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaunchState& launch = warp.block().launch();

  for (const uint32_t lane :
       EachLane(warp.active & ~warp.check_defined(op, op->slots[0], UndefinedUse::Use::argument))) {
    const Address address = warp.input<Address>(op->slots[0])[lane];
    if (address == 0) continue;
    Allocation* block = launch.memory.find(address);
    if (block == nullptr || block->base != address ||
        !launch.heap.free(warp, *block, warp.full_site(op->details->site))) {
      launch.report({warp.threads(op->details->site, lane_bit(lane)), BadHeapFree{address, block}});
    }
  }
  return op + 1;
}

struct LibraryFunction {
  std::string_view name;
  std::optional<Type> result;
  std::vector<Type> parameters;
  ir::Effect effect;
};

}  // namespace

bool lower_library_call(Lowering& lowering, std::string_view name, std::span<const ir::Value> addresses) {
  static const auto* const library = new std::vector<LibraryFunction>{
      {"vprintf", Type::u32, {Type::u64, Type::u64}, {.run = run_printf, .prints = true}},
      {"__assertfail",
       {},
       {Type::u64, Type::u64, Type::u32, Type::u64, Type::u64},
       {.run = run_assertion_failure, .fails_assertion = true}},
      {"malloc", Type::u64, {Type::u64}, {.run = run_malloc}},
      {"free", {}, {Type::u64}, {.run = run_free}},
  };
  const auto function = std::ranges::find(*library, name, &LibraryFunction::name);
  if (function == library->end()) return false;
  const size_t first = function->result ? 1 : 0;
  if (addresses.size() != first + function->parameters.size()) return false;
  std::vector<ir::Value> inputs;
  for (size_t i = first; i < addresses.size(); ++i) {
    inputs.push_back(lowering.passed_value(addresses[i], function->parameters[i - first]));
  }
  if (function->result) {
    const auto result = lowering.effect(function->effect, {*function->result == Type::u64}, inputs);
    lowering.store({addresses[0]}, ptx::Space::param, *function->result, result);
  } else {
    lowering.effect(function->effect, {}, inputs);
  }
  return true;
}

}  // namespace warpgrind::cpu
