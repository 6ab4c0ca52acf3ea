// What `model/device_runtime.h` leaves to a device: launches from device code, and the order among them.
#include "model/device_runtime.h"

#include <array>
#include <cstring>

#include "cpu/machine/block.h"
#include "cpu/machine/control.h"
#include "cpu/ops/rules.h"
#include "model/family.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

// As `cudaError_t` numbers it.
constexpr uint8_t invalid_configuration = 9;

// A parameter buffer is a local object of the launching thread. The address of the kernel, the six sizes and the bytes
// of shared memory lie before the arguments, each in eight bytes.
constexpr uint32_t header_words = 8;
constexpr uint32_t header_bytes = 8 * header_words;

const Op* refuse_kernel(const Op* op, Warp& warp) {
  return end_launch(op, warp, NotModelled{"a launch from device code of a kernel that this code does not name"},
                    LaunchResult::Ending::unsupported);
}

const Op* run_get_buffer(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const auto& relatives = warp.block().launch().program.relatives;
  for (size_t i = 0; i < header_words; ++i) warp.check_defined(op, op->details->input(i), UndefinedUse::Use::branch);
  uint32_t size = 0;
  for (const uint32_t lane : EachLane(warp.active)) {
    const Address kernel = warp.input<Address>(op->slots[1])[lane];
    if (!relatives || !relatives->contains(kernel)) return refuse_kernel(op, warp);
    size = std::max(size, relatives->at(kernel).kernel->parameter_bytes);
  }
  const Address buffer = warp.allocate_local(op->details->site, header_bytes + ((size + 7) / 8 * 8), warp.active);
  const Target target = find_target(warp, buffer);
  for (const uint32_t lane : EachLane(warp.active)) {
    for (uint64_t i = 0; i < header_words; ++i)
      target.write(8 * i, 8, lane, {warp.read(op->details->operand(1 + i), lane).value, {}});
    warp.write(op->details->operand(0), lane, {buffer + header_bytes, {}});
  }
  return op + 1;
}

Family::Configuration read_configuration(Warp& warp, const Target& buffer, uint32_t lane) {
  const LaunchState& launch = warp.block().launch();
  const auto word = [&](uint32_t index) { return buffer.locals->read(8 * index, 8, lane).value; };
  const auto size = [&](uint32_t index) { return static_cast<uint32_t>(word(index)); };
  const Kernel* kernel = launch.program.relatives->at(word(0)).kernel;
  Family::Configuration configuration{
      {launch.launch.kernel, kernel}, {size(1), size(2), size(3)}, {size(4), size(5), size(6)}, size(7)};
  for (uint32_t at = 0; at < kernel->parameter_bytes; at += 8) {
    uint64_t bits = word(header_words + (at / 8));
    // The child would take it for a variable of its own.
    if (addresses::looks_private(bits) && find_target(warp, bits).object != nullptr)
      bits |= PrivatePointers::foreign_bit;
    configuration.arguments.resize(at + 8);
    std::memcpy(&configuration.arguments[at], &bits, 8);
  }
  configuration.arguments.resize(kernel->parameter_bytes);
  return configuration;
}

const Op* run_launch(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaunchState& launch = warp.block().launch();
  warp.check_defined(op, op->slots[2], UndefinedUse::Use::branch);
  for (const uint32_t lane : EachLane(warp.active)) {
    const Address address = warp.input<Address>(op->slots[1])[lane] - header_bytes;
    const Target buffer = find_target(warp, address);
    if (buffer.locals == nullptr || !warp.dynamic_stack().give_back(address, lane)) return refuse_kernel(op, warp);
    const uint32_t child = launch.launch.family->launch(launch.launch, warp.threads(op->details->site, lane_bit(lane)),
                                                        warp.input<uint64_t>(op->slots[2])[lane],
                                                        read_configuration(warp, buffer, lane), launch.watcher());
    if (child == 0) {
      warp.waits().last_errors[lane] = invalid_configuration;
      launch.note_missed_store(nullptr);
    } else if (BlockObserver* observer = warp.block().observer()) {
      observer->on_child_launch(child, warp.index(), lane);
    }
    warp.write(op->details->operand(0), lane, {child == 0 ? invalid_configuration : 0U, {}});
  }
  warp.block().note_change();
  return op + 1;
}

template <auto step>
const Op* run_event_call(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const Launch& launch = warp.block().launch().launch;
  for (const uint32_t lane : EachLane(warp.active)) {
    if (launch.family != nullptr) {
      (launch.family->*step)(launch, warp.threads(op->details->site, lane_bit(lane)),
                             warp.input<uint64_t>(op->slots[1])[lane], warp.input<uint64_t>(op->slots[2])[lane]);
    }
    warp.write(op->details->operand(0), lane, {});
  }
  return op + 1;
}

template <bool clears>
const Op* run_last_error(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for (const uint32_t lane : EachLane(warp.active)) {
    uint8_t& error = warp.waits().last_errors[lane];
    warp.write(op->details->operand(0), lane, {clears ? std::exchange(error, 0) : error, {}});
  }
  return op + 1;
}

struct RuntimeFunction {
  std::string_view name;
  size_t parameters;
  ir::Effect effect;
};

// Each gives a status, and uses at most its first two parameters, which have 64 bits.
constexpr auto functions = std::to_array<RuntimeFunction>({
    {device_launch_name, 2, {.run = run_launch}},
    {record_event_name, 2, {.run = run_event_call<&Family::record_event>}},
    {wait_for_event_name, 3, {.run = run_event_call<&Family::wait_for_event>}},
    {last_error_name, 0, {.run = run_last_error<true>}},
    {peek_at_error_name, 0, {.run = run_last_error<false>}},
});

void lower_get_buffer(Lowering& lowering, std::span<const ir::Value> addresses) {
  static constexpr ir::Effect get_buffer{.run = run_get_buffer};
  std::vector inputs = {lowering.passed_value(addresses[1], Type::u64)};
  for (int64_t i = 0; i < 6; ++i)
    inputs.push_back(lowering.load({addresses[2 + (i / 3)], i % 3 * 4}, ptx::Space::param, Type::u32)[0]);
  inputs.push_back(lowering.passed_value(addresses[4], Type::u32));
  lowering.store({addresses[0]}, ptx::Space::param, Type::u64, lowering.effect(get_buffer, {true}, inputs));
}

}  // namespace

bool lower_runtime_call(Lowering& lowering, std::string_view name, std::span<const ir::Value> addresses) {
  if (name == parameter_buffer_name && addresses.size() == 5) return lower_get_buffer(lowering, addresses), true;
  const auto* function = std::ranges::find(functions, name, &RuntimeFunction::name);
  if (function == functions.end() || addresses.size() != function->parameters + 1) return false;
  std::vector<ir::Value> inputs;
  for (size_t i = 1; i <= std::min<size_t>(function->parameters, 2); ++i)
    inputs.push_back(lowering.passed_value(addresses[i], Type::u64));
  lowering.store({addresses[0]}, ptx::Space::param, Type::u32, lowering.effect(function->effect, {false}, inputs));
  return true;
}

}  // namespace warpgrind::cpu
