// PTX ISA: shfl.sync, vote.sync, match.sync, redux.sync, elect.sync, bar.warp.sync and activemask.
#include <algorithm>
#include <array>
#include <functional>

#include "cpu/machine/collective.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using Flow = Collective::Flow;
using ir::Value;
using ptx::Type;

template <Shuffle mode>
void shuffle(Exchange& exchange) {
  const auto [values, operands, bounds] = exchange.inputs;
  std::array<uint32_t, warp_size> in_range;
  for (int32_t lane = 0; lane < static_cast<int32_t>(warp_size); ++lane) {
    const auto b = static_cast<int32_t>(operands[lane] & 31);
    const auto segment = static_cast<int32_t>((bounds[lane] >> 8) & 31);
    const int32_t last = (lane & segment) | (static_cast<int32_t>(bounds[lane] & 31) & ~segment);
    int32_t source = (lane & segment) | (b & ~segment);
    if (mode == Shuffle::up) source = lane - b;
    if (mode == Shuffle::down) source = lane + b;
    if (mode == Shuffle::butterfly) source = lane ^ b;
    in_range[lane] = (mode == Shuffle::up ? source >= last : source <= last) ? 1 : 0;
    exchange.source[lane] = in_range[lane] != 0 ? source : lane;
  }
  if (exchange.lanes == all_lanes) {
    for (uint32_t lane = 0; lane < warp_size; ++lane) exchange.results[0][lane] = values[exchange.source[lane]];
    std::ranges::copy(in_range, exchange.results[1]);
    return;
  }
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    const bool present = has_lane(exchange.lanes, exchange.source[lane]);
    exchange.absent |= present ? 0 : lane_bit(lane);
    exchange.results[0][lane] = present ? values[exchange.source[lane]] : 0;
    exchange.results[1][lane] = in_range[lane];
  }
}

// A table, since baseline x86-64 cannot shift each element of a vector by its own count.
constexpr auto lane_bits = [] {
  std::array<LaneMask, warp_size> bits{};
  for (uint32_t lane = 0; lane < warp_size; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

void give_all(const Exchange& exchange, size_t result, uint32_t value) {
  uint32_t* const results = exchange.results[result];
  const LaneMask lanes = exchange.lanes;
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    const uint32_t kept = results[lane];
    results[lane] = (lanes & lane_bits[lane]) != 0 ? value : kept;
  }
}

template <auto decide>
void vote(Exchange& exchange) {
  LaneMask ballot = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane) ballot |= lane_bits[lane] & -(exchange.inputs[0][lane] & 1);
  give_all(exchange, 0, decide(ballot & exchange.lanes, exchange.lanes));
}

// The value comes as two halves.
LaneMask lanes_like(const Exchange& exchange, uint32_t lane) {
  LaneMask alike = 0;
  for (const uint32_t other : EachLane(exchange.lanes)) {
    const bool same =
        exchange.inputs[0][other] == exchange.inputs[0][lane] && exchange.inputs[1][other] == exchange.inputs[1][lane];
    alike |= same ? lane_bit(other) : 0;
  }
  return alike;
}

void match_any(Exchange& exchange) {
  for (const uint32_t lane : EachLane(exchange.lanes)) exchange.results[0][lane] = lanes_like(exchange, lane);
}

void match_all(Exchange& exchange) {
  const bool same = lanes_like(exchange, first_lane(exchange.lanes)) == exchange.lanes;
  give_all(exchange, 0, same ? exchange.lanes : 0);
  give_all(exchange, 1, same ? 1 : 0);
}

template <class Number, auto combine>
void reduce(Exchange& exchange) {
  auto total = static_cast<Number>(exchange.inputs[0][first_lane(exchange.lanes)]);
  for (const uint32_t lane : EachLane(exchange.lanes & (exchange.lanes - 1))) {
    total = combine(total, static_cast<Number>(exchange.inputs[0][lane]));
  }
  give_all(exchange, 0, total);
}

constexpr ir::Effect collective_effect{.run = run_collective, .passes_values = true};

uint64_t immediate_for(const Collective& collective) { return reinterpret_cast<uintptr_t>(&collective); }

// The mask is the instruction's last operand.
void apply(Lowering& lowering, const Collective& collective, size_t result_count, std::vector<Value> inputs) {
  lowering.modifiers().take_one({"sync"});
  inputs.push_back(lowering.read(lowering.operand(lowering.operand_count() - 1), Type::b32));
  const std::vector<Value> values =
      result_count == 2 ? lowering.effect(collective_effect, {false, false}, inputs, immediate_for(collective))
                        : lowering.effect(collective_effect, {false}, inputs, immediate_for(collective));
  const auto results = lowering.parts(0);
  for (size_t i = 0; i < std::min(results.size(), values.size()); ++i) lowering.write(results[i], values[i]);
}

template <Shuffle mode>
constexpr Collective shuffle_by{.compute = shuffle<mode>, .flow = Flow::from_source, .shuffle = mode};
constexpr std::array shuffles = {shuffle_by<Shuffle::up>, shuffle_by<Shuffle::down>, shuffle_by<Shuffle::butterfly>,
                                 shuffle_by<Shuffle::index>};

void lower_shuffle(Lowering& lowering) {
  lowering.modifiers().take_type();
  std::vector<Value> inputs;
  for (size_t i = 1; i <= 3; ++i) inputs.push_back(lowering.read(lowering.operand(i), Type::b32));
  apply(lowering, shuffles[lowering.modifiers().take_one({"up", "down", "bfly", "idx"})], 2, inputs);
}

void lower_vote(Lowering& lowering) {
  static constexpr std::array<Collective, 4> votes = {{
      {vote<[](LaneMask ballot, LaneMask lanes) { return ballot == lanes; }>},
      {vote<[](LaneMask ballot, LaneMask) { return ballot != 0; }>},
      {vote<[](LaneMask ballot, LaneMask lanes) { return ballot == 0 || ballot == lanes; }>},
      {vote<[](LaneMask ballot, LaneMask) { return ballot; }>, Flow::to_own_bit},
  }};
  lowering.modifiers().take_type();
  apply(lowering, votes[lowering.modifiers().take_one({"all", "any", "uni", "ballot"})], 1,
        {lowering.read(lowering.operand(1), Type::pred)});
}

void lower_match(Lowering& lowering) {
  static constexpr std::array<Collective, 2> matches = {{{match_any, Flow::to_own_bit}, {match_all}}};
  const Value value =
      lowering.emit().resize(lowering.read(lowering.operand(1), lowering.modifiers().take_type()), true);
  const size_t which = lowering.modifiers().take_one({"any", "all"});
  apply(lowering, matches[which], which + 1,
        {lowering.emit().extract(value, 0, 4), lowering.emit().extract(value, 4, 4)});
}

void lower_reduce(Lowering& lowering) {
  static constexpr auto smaller = [](auto a, auto b) { return std::min(a, b); };
  static constexpr auto larger = [](auto a, auto b) { return std::max(a, b); };
  static constexpr std::array<Collective, 8> reductions = {{
      {reduce<uint32_t, std::plus{}>},
      {reduce<uint32_t, std::bit_and{}>},
      {reduce<uint32_t, std::bit_or{}>},
      {reduce<uint32_t, std::bit_xor{}>},
      {reduce<uint32_t, smaller>},
      {reduce<uint32_t, larger>},
      {reduce<int32_t, smaller>},
      {reduce<int32_t, larger>},
  }};
  const Type type = lowering.modifiers().take_type();
  if (type == Type::f32) throw NotModelledError();
  const size_t which = lowering.modifiers().take_one({"add", "and", "or", "xor", "min", "max"});
  apply(lowering, reductions[which >= 4 && type == Type::s32 ? which + 2 : which], 1,
        {lowering.read(lowering.operand(1), type)});
}

void elect(Exchange& exchange) {
  const uint32_t leader = first_lane(exchange.lanes);
  give_all(exchange, 0, leader);
  give_all(exchange, 1, 0);
  exchange.results[1][leader] = 1;
}

void lower_elect(Lowering& lowering) {
  static constexpr Collective election{elect};
  apply(lowering, election, 2, {});
}

const Op* run_active_mask(const Op* op, Registers& registers) {
  for (const uint32_t lane : EachLane(registers.active))
    registers.result<uint32_t>(op->slots[0])[lane] = registers.active;
  Warp::of(registers).define(op->slots[0], registers.active);
  return op + 1;
}

void lower_active_mask(Lowering& lowering) {
  static constexpr ir::Effect active_mask{.run = run_active_mask};
  lowering.modifiers().take_type();
  lowering.write(lowering.operand(0), lowering.effect(active_mask, {false}, {}).front());
}

constexpr std::array rules = {
    Rule{"shfl", lower_shuffle}, Rule{"vote", lower_vote},   Rule{"match", lower_match},
    Rule{"redux", lower_reduce}, Rule{"elect", lower_elect}, Rule{"activemask", lower_active_mask},
};

}  // namespace

std::span<const Rule> warp_rules() { return rules; }

void gather_whole_warp(Lowering& lowering) {
  static constexpr Collective gather;
  lowering.effect(collective_effect, {}, {lowering.constant(all_lanes)}, immediate_for(gather));
}

void synchronize_warp(Lowering& lowering, Value mask) {
  static constexpr Collective barrier{.orders_memory = true};
  static constexpr ir::Effect effect{.run = run_collective, .partial_barrier = true, .takes_warp_mask = true};
  lowering.effect(effect, {}, {mask}, immediate_for(barrier));
}

Value shuffle_from(Lowering& lowering, Value value, Value lane) {
  const std::vector inputs{value, lane, lowering.constant(warp_size - 1), lowering.constant(all_lanes)};
  return lowering.effect(collective_effect, {false, false}, inputs, immediate_for(shuffles.back())).front();
}

}  // namespace warpgrind::cpu
