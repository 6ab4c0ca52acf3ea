// PTX ISA, "Asynchronous Warpgroup Level Matrix Multiply-Accumulate Instructions", and setmaxnreg.
//
// Each of the four warps computes its own 16 rows. A wait ends only when all four have come so far, and then covers the
// reads of all: NVIDIA's kernels let one thread of the warpgroup release a tile. Sums are formed as for `mma`.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/isa/lane_loops.h"
#include "cpu/isa/matrix_product.h"
#include "cpu/machine/agent.h"
#include "cpu/ops/rules.h"
#include "cpu/ops/tiles.h"

namespace warpgrind::cpu {
namespace {

using isa::Element;
using ptx::Type;

constexpr uint32_t warps_per_group = 4;
constexpr uint32_t rows_per_warp = 16;
constexpr uint32_t line_bytes = 32;  // A row of A or a column of B, whatever the element.
constexpr uint32_t piece = 16;

// In `Op::immediate`. The op's inputs are the accumulators, whether to add to them, B's descriptor, and A's descriptor
// or registers.
struct ProductForm {
  uint16_t columns = 0;
  Element d = Element::f32;
  Element a = Element::f16;
  Element b = Element::f16;
  bool transposes_a = false;
  bool transposes_b = false;
  uint8_t negates : 1 = 0;
  uint8_t saturates : 1 = 0;
  uint8_t padding : 6 = 0;
};

// PTX ISA, "Matrix Descriptor Format" and "Canonical Layouts". A line is a row of A or a column of B.
class Descriptor {
 public:
  explicit Descriptor(uint64_t bits)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        base_offset_(bits >> 49 & 7),
        swizzle_(-(bits >> 62) % 4) {}

  uint32_t start() const { return start_; }
  // The place of one half of a line.
  uint32_t along(uint32_t line, uint32_t half) const {
    return finished((line / 8 * stride_) + (line % 8 * width()) + (half * (swizzle_ == 0 ? leading_ : piece)));
  }
  // In a transposed matrix: that of element `k` of eight lines from `line` on.
  uint32_t across(uint32_t line, uint32_t k) const {
    const uint32_t bytes = 2 * line;
    return finished((bytes / width() * (swizzle_ == 0 ? stride_ : leading_)) + (bytes % width()) + (k % 8 * width()) +
                    (k / 8 * (swizzle_ == 0 ? leading_ : stride_)));
  }

 private:
  static uint32_t field(uint64_t bits, uint32_t shift) { return (bits >> shift & 0x3FFF) << 4; }
  uint32_t width() const { return piece << swizzle_; }
  uint32_t finished(uint32_t offset) const {
    return (swizzled(start_ + offset - (base_offset_ << 7), swizzle_) + (base_offset_ << 7)) % addresses::shared_places;
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t base_offset_;
  uint32_t swizzle_;
};

struct Line {
  std::array<uint32_t, line_bytes / 4> words{};
  UnsetBits unset;
};

// Writes element `k` of each line to `values[k * lines.size() + line]`.
template <Element element>
void decode_lines(std::span<const Line> lines, uint32_t bits, double* values) {
  for (uint32_t k = 0; k < 8 * line_bytes / bits; ++k) {
    for (const Line& line : lines) *values++ = isa::decode(element, line.words[k * bits / 32] >> (k * bits % 32));
  }
}

void decode_lines(Element element, std::span<const Line> lines, std::vector<double>& values) {
  const uint32_t bits = isa::bits_of(element);
  values.resize(lines.size() * 8 * line_bytes / bits);
  switch (element) {
    case Element::f16: return decode_lines<Element::f16>(lines, 16, values.data());
    case Element::bf16: return decode_lines<Element::bf16>(lines, 16, values.data());
    case Element::tf32: return decode_lines<Element::tf32>(lines, 32, values.data());
    case Element::e4m3: return decode_lines<Element::e4m3>(lines, 8, values.data());
    case Element::e5m2: return decode_lines<Element::e5m2>(lines, 8, values.data());
    case Element::s8: return decode_lines<Element::s8>(lines, 8, values.data());
    case Element::u8: return decode_lines<Element::u8>(lines, 8, values.data());
    default: return decode_lines<Element::b1>(lines, 1, values.data());
  }
}

class Product {
 public:
  Product(const Op* op, Warp& warp)
      : details_(*op->details),
        warp_(warp),
        form_(std::bit_cast<ProductForm>(op->immediate)),
        agent_(op, warp, warp.active),
        registers_(details_.result_count - 1),
        quarter_(warp.index() % warps_per_group) {}

  void run() {
    std::array<Line, rows_per_warp> a;
    std::vector<Line> b(form_.columns);
    const uint64_t threads =
        std::min<uint64_t>(warp_.block().launch().launch.block.count() - ((warp_.index() - quarter_) * warp_size), 128);
    const bool is_whole =
        agent_.require(threads == 128 && warp_.active == all_lanes,
                       {BadOperand::Problem::part_of_warpgroup,
                        static_cast<int64_t>(threads) - lane_count(warp_.launched() & ~warp_.active), 128});
    if (details_.input_count == registers_ + 3) {
      read_shared(registers_ + 2, form_.transposes_a, quarter_ * rows_per_warp, a, 1);
    } else {
      read_registers(a);
    }
    read_shared(registers_ + 1, form_.transposes_b, 0, b, warps_per_group);
    if (!is_whole) spoil(a, poison);
    thread_local std::vector<double> sums;
    multiply(a, b, sums);
    for (uint32_t reg = 0; reg < registers_; ++reg) accumulate(reg, sums.data());
    spread_unset_bits(a, b);

    Waits& waits = warp_.waits();
    waits.sites_of_products[waits.committed_products + 1] = warp_.full_site(details_.site);
    for (const uint32_t lane : EachLane(warp_.active))
      warp_.write(details_.operand(registers_), lane, {waits.committed_products + 1, {}});
  }

 private:
  RegisterRef input(size_t index) const { return details_.operand(details_.result_count + index); }
  bool adds() const { return warp_.input<uint32_t>(input(registers_).slot)[first_lane(warp_.active)] != 0; }
  static void spoil(std::span<Line> lines, OriginId origin) {
    for (Line& line : lines) line.unset |= UnsetBits::whole(origin);
  }

  void read_registers(std::span<Line> lines) const {
    for (uint32_t reg = 0; reg < 4; ++reg) {
      for (const uint32_t lane : EachLane(warp_.active)) {
        const Datum word = warp_.read(input(registers_ + 2 + reg), lane);
        Line& line = lines[(lane / 4) + (reg % 2 * 8)];
        line.words[(reg / 2 * 4) + (lane % 4)] = word.value;
        line.unset |= word.unset;
      }
    }
  }

  // The warps that read the same lines each tell the observers of one share.
  void read_shared(size_t input_index, bool is_transposed, uint32_t first_line, std::span<Line> lines,
                   uint32_t shares) const {
    const MemoryForm& form = details_.agent_accesses[0];
    const Datum bits = warp_.read(input(input_index), first_lane(warp_.active));
    if (bits.unset) return spoil(lines, bits.unset.origin);
    const Descriptor descriptor(bits.value);
    const auto target = agent_.find(form, warp_.block().address_of_place(descriptor.start()), piece);
    if (!target) return spoil(lines, poison);
    std::vector<Stretch> told;
    for (uint32_t i = 0; i < 2 * lines.size(); ++i) {
      const uint32_t line = is_transposed ? i / 16 * 8 : i / 2;
      const uint32_t place =
          is_transposed ? descriptor.across(first_line + line, i % 16) : descriptor.along(first_line + line, i % 2);
      const Stretch bytes{place - uint64_t{addresses::shared_place(target->base)}, piece};
      if (!agent_.fits(form, *target, bytes)) return spoil(lines, poison);
      if (i * shares / (2 * lines.size()) == quarter_ % shares) told.push_back(bytes);
      const bool is_defined = target->definedness->is_defined({bytes.offset, bytes.offset + piece});
      if (is_defined && !is_transposed) {
        std::memcpy(&lines[line].words[size_t{i} % 2 * 4], target->data + bytes.offset, piece);
        continue;
      }
      for (uint64_t pair = 0; pair < piece / 2; ++pair) {
        Line& to = lines[line + (is_transposed ? pair : 0)];
        const uint64_t at = is_transposed ? i % 16 * 2 : (i % 2 * piece) + (2 * pair);
        std::memcpy(reinterpret_cast<std::byte*>(to.words.data()) + at, target->data + bytes.offset + (2 * pair), 2);
        if (!is_defined) to.unset |= target->read(warp_, details_.site, bytes.offset + (2 * pair), 2, 0).unset;
      }
    }
    std::ranges::sort(told, {}, &Stretch::offset);
    agent_.announce({agents::multiplier(warp_.index() / warps_per_group), warp_.waits().committed_products}, form,
                    *target, told);
  }

  // Gives the sums row by row.
  void multiply(std::span<const Line> a, std::span<const Line> b, std::vector<double>& sums) const {
    constexpr size_t strip = 8;
    thread_local std::vector<double> left;
    thread_local std::vector<double> right;
    decode_lines(form_.a, a, left);
    decode_lines(form_.b, b, right);
    sums.resize(a.size() * b.size());
    for (size_t row = 0; row < a.size(); ++row) {
      for (size_t first = 0; first < b.size(); first += strip) {
        std::array<double, strip> totals{};
        for (size_t k = 0; k < left.size() / a.size(); ++k) {
          for (size_t j = 0; j < strip; ++j)
            totals[j] += left[(k * a.size()) + row] * right[(k * b.size()) + first + j];
        }
        for (size_t j = 0; j < strip; ++j)
          sums[(row * b.size()) + first + j] = form_.negates != 0 ? -totals[j] : totals[j];
      }
    }
  }

  // Of the first element in a lane's register.
  isa::Cell cell_of(uint32_t reg, uint32_t lane) const {
    const uint32_t index = form_.d == Element::f16 ? 2 * reg : reg;
    return {(lane / 4) + (index / 2 % 2 * 8), (index / 4 * 8) + (lane % 4 * 2) + (index % 2)};
  }

  void accumulate(uint32_t reg, const double* sums) const {
    const auto* before = warp_.input<uint32_t>(input(reg).slot);
    auto* after = warp_.result<uint32_t>(details_.slots[reg]);
    const bool keeps = adds();
    for (const uint32_t lane : EachLane(warp_.active)) {
      const auto [row, column] = cell_of(reg, lane);
      const double* sum = sums + (size_t{row} * form_.columns) + column;
      const uint32_t old = keeps ? before[lane] : 0;
      if (form_.d == Element::f32) {
        after[lane] = isa::encode(Element::f32, false, std::bit_cast<float>(old) + sum[0]);
        continue;
      }
      after[lane] = isa::encode(form_.d, form_.saturates != 0, isa::decode(form_.d, old) + sum[0]);
      if (form_.d == Element::f16)
        after[lane] |= isa::encode(form_.d, false, isa::decode(form_.d, old >> 16) + sum[1]) << 16;
    }
  }

  void spread_unset_bits(std::span<const Line> a, std::span<const Line> b) const {
    const auto is_unset = [](const Line& line) { return static_cast<bool>(line.unset); };
    const bool has_unset_lines = std::ranges::any_of(a, is_unset) || std::ranges::any_of(b, is_unset);
    const bool keeps = adds();
    for (uint32_t reg = 0; reg < registers_; ++reg) {
      const LaneMask suspects = has_unset_lines ? all_lanes : keeps ? warp_.undefined_lanes(input(reg).slot) : 0;
      warp_.define(details_.slots[reg], warp_.active);
      for (const uint32_t lane : EachLane(suspects & warp_.active)) {
        const auto [row, column] = cell_of(reg, lane);
        UnsetBits unset = keeps ? warp_.unset_bits(input(reg).slot, lane) : UnsetBits{};
        (unset |= a[row].unset) |= b[column].unset;
        if (form_.d == Element::f16) unset |= b[column + 1].unset;
        if (unset)
          warp_.set_unset_bits(details_.operand(reg), lane_bit(lane),
                               UnsetBits::whole(computed_from(unset.origin, details_.site)));
      }
    }
  }

  const OpDetails& details_;
  Warp& warp_;
  ProductForm form_;
  Agent agent_;
  uint32_t registers_;
  uint32_t quarter_;
};

[[gnu::flatten, WARPGRIND_AVX2]] void multiply_with_avx2(const Op* op, Warp& warp) { Product(op, warp).run(); }

const Op* run_product(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  warp.block().launch().options.simd >= SimdLevel::avx2 ? multiply_with_avx2(op, warp) : Product(op, warp).run();
  return op + 1;
}

const Op* run_commit(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  ++warp.waits().committed_products;
  warp.block().note_change();
  return op + 1;
}

const Op* run_wait(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  Waits& waits = warp.waits();
  const uint32_t group = warp.index() / warps_per_group;
  const uint32_t complete = waits.committed_products - std::min<uint64_t>(waits.committed_products, op->immediate);
  for (Warp& other : warp.block().warps()) {
    if (other.index() / warps_per_group == group && other.live() != 0 && other.waits().committed_products < complete)
      return warp.retry_later(op, Deadlock::Waiters::Reason::warpgroup);
  }
  while (waits.complete_products < complete) waits.sites_of_products.erase(++waits.complete_products);
  if (BlockObserver* observer = warp.block().observer())
    observer->on_errands_awaited({agents::multiplier(group), complete}, warp.index(), warp.active);
  return op + 1;
}

uint32_t ticket_in(const Op* op, const Warp& warp) {
  return warp.input<uint32_t>(op->slots[0])[first_lane(warp.active)];
}

const Op* run_accumulator_check(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  Waits& waits = warp.waits();
  if (const uint32_t ticket = ticket_in(op, warp); ticket > waits.complete_products)
    warp.block().launch().report(
        {warp.threads(op->details->site, warp.active), EarlyAccumulatorRead{waits.sites_of_products[ticket]}});
  return op + 1;
}

const Op* run_accumulator_store(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const Address address = warp.input<Address>(op->slots[1])[first_lane(warp.active)];
  if (!addresses::is_local(address)) return run_accumulator_check(op, warp);
  if (op->immediate != 0) {
    warp.waits().tickets_in_locals[address] = ticket_in(op, warp);
  } else if (ticket_in(op, warp) > warp.waits().complete_products && warp.block().is_first_fault_at(op)) {
    warp.block().launch().watcher().on_gap(GapReason::accumulator_in_memory, op->details->site);
  }
  return op + 1;
}

const Op* run_accumulator_reload(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const uint32_t ticket = warp.waits().tickets_in_locals[warp.input<Address>(op->slots[1])[first_lane(warp.active)]];
  for (const uint32_t lane : EachLane(warp.active)) warp.result<uint32_t>(op->slots[0])[lane] = ticket;
  warp.define(op->slots[0], warp.active);
  return op + 1;
}

ProductForm take_form(Modifiers& modifiers) {
  const auto shape = modifiers.take_first(isa::shape_named);
  const std::array elements = {modifiers.take_first(isa::element_named), modifiers.take_first(isa::element_named),
                               modifiers.take_first(isa::element_named)};
  if (!shape || !elements[2] || shape->m != 64 || shape->n > 256 || shape->n == 0 || shape->n % 8 != 0 ||
      shape->k * isa::bits_of(*elements[1]) != 8 * line_bytes ||
      isa::bits_of(*elements[1]) != isa::bits_of(*elements[2]))
    throw NotModelledError();
  if (modifiers.take("and")) modifiers.take_one({"popc"});
  return {.columns = static_cast<uint16_t>(shape->n),
          .d = *elements[0],
          .a = *elements[1],
          .b = *elements[2],
          .saturates = modifiers.take("satfinite")};
}

void lower_product(Lowering& lowering) {
  static constexpr ir::Effect product{.run = run_product, .has_agents = true, .multiplies = true};
  ProductForm form = take_form(lowering.modifiers());
  const auto accumulators = lowering.parts(0);
  const bool a_is_shared = lowering.operand(1).kind != ptx::Operand::Kind::list;
  if (accumulators.size() != form.columns / (form.d == Element::f16 ? 4U : 2U) ||
      (!a_is_shared && lowering.parts(1).size() != 4))
    throw NotModelledError();
  const auto constant = [&](size_t index) {
    return index < lowering.operand_count() ? lowering.operand(index).value : 0;
  };
  form.negates = constant(4) * constant(5) < 0 ? 1 : 0;
  form.transposes_a = a_is_shared && constant(6) != 0;
  form.transposes_b = constant(a_is_shared ? 7 : 6) != 0;
  gather_whole_warp(lowering);
  std::vector<ir::Value> inputs;
  for (const ptx::Operand& accumulator : accumulators) inputs.push_back(lowering.read(accumulator, Type::b32));
  inputs.push_back(lowering.read(lowering.operand(3), Type::pred));
  inputs.push_back(lowering.read(lowering.operand(2), Type::b64));
  for (const ptx::Operand& part : lowering.parts(1))
    inputs.push_back(lowering.read(part, a_is_shared ? Type::b64 : Type::b32));
  MemoryForm read = memory_form(AccessSite::Action::read, ptx::Space::shared, Type::b32, 4);
  read.access.doer = AccessSite::Doer::product;
  const auto results =
      lowering.start_agent(product, accumulators.size() + 1, inputs, std::bit_cast<uint64_t>(form), {read});
  for (size_t i = 0; i < accumulators.size(); ++i) lowering.write(accumulators[i], results[i]);
}

// `wgmma.fence` only keeps registers in order, and the assembler adds one where it is missing.
void lower_warpgroup(Lowering& lowering) {
  static constexpr ir::Effect commit{.run = run_commit, .has_agents = true};
  static constexpr ir::Effect wait{.run = run_wait, .has_agents = true};
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_one({"sync"});
  modifiers.take("aligned");
  const size_t which = modifiers.take_one({"mma_async", "commit_group", "wait_group", "fence"});
  if (which == 0) return lower_product(lowering);
  gather_whole_warp(lowering);
  if (which == 1) lowering.effect(commit, {}, {});
  if (which == 2) lowering.effect(wait, {}, {}, lowering.operand(0).value);
}

// Registers are not rationed here.
void lower_register_limit(Lowering& lowering) { lowering.modifiers() = Modifiers(ptx::Spelling("")); }

constexpr std::array rules = {Rule{"wgmma", lower_warpgroup}, Rule{"setmaxnreg", lower_register_limit}};

constexpr ir::Effect check{.run = run_accumulator_check};
constexpr ir::Effect store{.run = run_accumulator_store};
constexpr ir::Effect reload{.run = run_accumulator_reload};

}  // namespace

std::span<const Rule> warpgroup_rules() { return rules; }

const ir::AccumulatorEffects accumulator_effects{check, store, reload};

}  // namespace warpgrind::cpu
