// PTX ISA: wmma.load, wmma.store, ldmatrix, stmatrix and movmatrix. They become ordinary loads, stores and shuffles, so
// every check sees them. The warp accesses memory as one, hence a `__syncwarp` on either side. The products are in
// `cpu/isa`.
#include <array>
#include <map>

#include "cpu/isa/fragment.h"
#include "cpu/machine/block.h"
#include "cpu/machine/target.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ir::Value;
using isa::Fragment;
using ptx::Type;

Value with_constant(Lowering& lowering, std::string_view spelling, Value value, uint32_t number) {
  return lowering.emit().compute(spelling, {value, lowering.constant(number)});
}

// The lanes form eight groups of four members.
struct LanePlace {
  explicit LanePlace(Lowering& lowering)
      : lane(lowering.read({.kind = ptx::Operand::Kind::special, .name = "%laneid"}, Type::u32)),
        group(with_constant(lowering, "shr.u32", lane, 2)),
        member(with_constant(lowering, "and.b32", lane, 3)) {}

  Value lane;
  Value group;
  Value member;
};

void take_warp_modifiers(Modifiers& modifiers) {
  modifiers.take_one({"sync"});
  modifiers.take("aligned");
}

void synchronize(Lowering& lowering) { synchronize_warp(lowering, lowering.constant(all_lanes)); }

// Every lane holds a part of each matrix, so unlike other collectives these cannot do without lanes that are gone.
const Op* run_roll_call(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (warp.live() != all_lanes) {
    LaunchState& launch = warp.block().launch();
    launch.report({warp.threads(op->details->site, warp.active),
                   BadWarpMask{BadWarpMask::Problem::needs_whole_warp, all_lanes, ~warp.live()}});
    launch.note_skipped_access();
    launch.note_missed_store(nullptr);
  }
  return op + 1;
}

void synchronize_all_lanes(Lowering& lowering) {
  static constexpr ir::Effect roll_call{.run = run_roll_call, .only_checks = true};
  synchronize(lowering);
  lowering.effect(roll_call, {}, {});
}

// Its inputs are the address and the bytes from line to line; the immediate is the size of a lane's fragment. CUDA C++
// Programming Guide, "Warp Matrix Functions", and PTX ISA, "Matrix Storage for WMMA": what both demand.
const Op* run_alignment_check(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (warp.undefined_inputs(op) != 0) return op + 1;
  const Address address = warp.input<Address>(op->slots[0])[first_lane(warp.active)];
  const uint32_t pitch = warp.input<uint32_t>(op->slots[1])[first_lane(warp.active)];
  const auto of_address = std::min<uint32_t>(32, op->immediate);
  const auto of_pitch = std::min<uint32_t>(16, op->immediate);
  if (address % of_address == 0 && pitch % of_pitch == 0) return op + 1;
  const Target target = find_target(warp, address);
  if (target.object == nullptr) return op + 1;
  const MisalignedMatrix fault = pitch % of_pitch != 0
                                     ? MisalignedMatrix{true, pitch, of_pitch, target.object}
                                     : MisalignedMatrix{false, address - target.base, of_address, target.object};
  warp.block().launch().report({warp.threads(op->details->site, warp.active), fault});
  return op + 1;
}

template <class Meaning>
Meaning take_word(Modifiers& modifiers, std::optional<Meaning> (*meaning_of)(std::string_view),
                  std::initializer_list<std::string_view> words) {
  return *meaning_of(words.begin()[modifiers.take_one(words)]);
}

Fragment take_fragment(Modifiers& modifiers) {
  constexpr std::array matrices = {isa::Matrix::a, isa::Matrix::b, isa::Matrix::accumulator, isa::Matrix::accumulator};
  const isa::Matrix matrix = matrices[modifiers.take_one({"a", "b", "c", "d"})];
  const isa::Shape shape = take_word(
      modifiers, isa::shape_named, {"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4", "m8n8k32", "m8n8k128"});
  const isa::Element element = take_word(modifiers, isa::element_named,
                                         {"f16", "bf16", "tf32", "f32", "f64", "s32", "s8", "u8", "s4", "u4", "b1"});
  const std::optional<Fragment> fragment = isa::wmma_fragment(matrix, shape, element);
  if (!fragment) throw NotModelledError();
  return *fragment;
}

// Where a lane's part of a fragment lies in memory, as pieces: whole registers where their elements are neighbours
// there, and single elements otherwise.
class FragmentInMemory {
 public:
  FragmentInMemory(Lowering& lowering, size_t address_operand)
      : lowering_(lowering),
        fragment_(take_fragment(lowering.modifiers())),
        bits_(isa::bits_of(fragment_.element)),
        row_major_(lowering.modifiers().take_one({"row", "col"}) == 0),
        space_(lowering.modifiers().take_space()),
        start_(lowering.pointer(lowering.operand(address_operand), space_)) {
    const bool lines_are_contiguous = fragment_.lines_are_rows == row_major_;
    if (bits_ < 8 && !lines_are_contiguous) throw NotModelledError();
    elements_per_piece_ = lines_are_contiguous ? fragment_.elements_per_register() : 1;
    const Value stride = lowering.operand_count() > 2
                             ? lowering.read(lowering.operand(2), Type::u32)
                             : lowering.constant(row_major_ ? fragment_.columns : fragment_.rows);
    pitch_ = bits_ < 8 ? with_constant(lowering, "shr.u32", stride, std::countr_zero(8 / bits_))
                       : with_constant(lowering, "mul.lo.u32", stride, bits_ / 8);

    static constexpr ir::Effect alignment_check{.run = run_alignment_check, .only_checks = true};
    const Value address = lowering.emit().compute("add.s64", {start_.base, lowering.constant(start_.offset, true)});
    lowering.effect(alignment_check, {}, {address, pitch_}, uint64_t{registers()} * ptx::size_of(register_type()));

    const LanePlace place(lowering);
    const Value major =
        lines_are_contiguous ? place.group : with_constant(lowering, "mul.lo.u32", place.member, fragment_.run);
    const Value minor = lines_are_contiguous ? place.member : place.group;
    const Value minor_bytes = lowering.constant((lines_are_contiguous ? fragment_.run : 1) * bits_ / 8);
    start_.base = advanced(advanced(start_.base, major, pitch_), minor, minor_bytes);
  }

  uint32_t registers() const { return fragment_.registers(); }
  Type register_type() const { return fragment_.register_type(); }

  Value load(uint32_t reg) {
    std::vector<Value> pieces;
    for (uint32_t piece = 0; piece < pieces_per_register(); ++piece) {
      const isa::Cell cell = first_cell(reg, piece);
      Value& value = loaded_[{cell.row, cell.column}];
      if (value == ir::no_value) value = lowering_.load(pointer_to(cell), space_, piece_type()).front();
      pieces.push_back(value);
    }
    return pieces.size() == 1 ? pieces[0] : lowering_.emit().join(pieces, std::vector(pieces.size(), piece_size()));
  }

  void store(uint32_t reg, Value value) {
    for (uint32_t piece = 0; piece < pieces_per_register(); ++piece) {
      const Value part = lowering_.emit().extract(value, piece * piece_size(), piece_size());
      lowering_.store(pointer_to(first_cell(reg, piece)), space_, piece_type(), {part});
    }
  }

 private:
  uint32_t pieces_per_register() const { return fragment_.elements_per_register() / elements_per_piece_; }
  uint32_t piece_size() const { return elements_per_piece_ * bits_ / 8; }
  Type piece_type() const {
    return std::array{Type::u8, Type::u16, Type::b32, Type::b64}[std::countr_zero(piece_size())];
  }

  // In lane 0; every other lane's lies as far from it as that lane's first element does from lane 0's.
  isa::Cell first_cell(uint32_t reg, uint32_t piece) const {
    return fragment_.cell(0, (reg * fragment_.elements_per_register()) + (piece * elements_per_piece_));
  }

  Value advanced(Value address, Value count, Value size) {
    const Value bytes = lowering_.emit().compute("mul.wide.u32", {count, size});
    return lowering_.emit().compute("add.s64", {address, bytes});
  }

  Lowering::Pointer pointer_to(isa::Cell cell) {
    const auto [major, minor] = row_major_ ? cell : isa::Cell{cell.column, cell.row};
    return {advanced(start_.base, lowering_.constant(major), pitch_), start_.offset + (minor * bits_ / 8)};
  }

  Lowering& lowering_;
  Fragment fragment_;
  uint32_t bits_;
  bool row_major_;
  ptx::Space space_;
  Lowering::Pointer start_;
  uint32_t elements_per_piece_ = 1;
  Value pitch_ = ir::no_value;  // In bytes.
  std::map<std::pair<uint32_t, uint32_t>, Value> loaded_;
};

void lower_wmma(Lowering& lowering) {
  const std::optional<size_t> direction = lowering.modifiers().take_any({"load", "store"});
  if (!direction) {
    lowering.lower_computation();
    return;
  }
  const bool stores = direction == 1;
  take_warp_modifiers(lowering.modifiers());
  FragmentInMemory memory(lowering, stores ? 0 : 1);
  const std::span<const ptx::Operand> registers = lowering.parts(stores ? 1 : 0);
  if (registers.size() != memory.registers()) throw NotModelledError();
  synchronize_all_lanes(lowering);
  for (uint32_t i = 0; i < registers.size(); ++i) {
    if (stores) {
      memory.store(i, lowering.read(registers[i], memory.register_type()));
    } else {
      lowering.write(registers[i], memory.load(i));
    }
  }
  synchronize(lowering);
}

// Of an 8 by 8 matrix of 16-bit elements, in which a group holds a row and a member two neighbouring elements.
Value transposed(Lowering& lowering, const LanePlace& place, Value pair) {
  const Value half_group = with_constant(lowering, "shr.u32", place.group, 1);
  const Value source = lowering.emit().compute("mad.lo.s32", {place.member, lowering.constant(8), half_group});
  const Value low = shuffle_from(lowering, pair, source);
  const Value high = shuffle_from(lowering, pair, with_constant(lowering, "add.s32", source, 4));
  const Value odd = with_constant(lowering, "and.b32", place.group, 1);
  const Value bytes =
      lowering.emit().compute("mad.lo.s32", {odd, lowering.constant(0x2222), lowering.constant(0x5410)});
  return lowering.emit().compute("prmt.b32", {low, high, bytes});
}

void take_small_matrix_modifiers(Modifiers& modifiers) {
  take_warp_modifiers(modifiers);
  modifiers.take_one({"m8n8"});
  modifiers.take_one({"b16"});
}

void lower_move_matrix(Lowering& lowering) {
  take_small_matrix_modifiers(lowering.modifiers());
  lowering.modifiers().take_one({"trans"});
  lowering.write(lowering.operand(0),
                 transposed(lowering, LanePlace(lowering), lowering.read(lowering.operand(1), Type::b32)));
}

// What `ldmatrix` and `stmatrix` say of the matrices that they move.
struct SmallMatrices {
  static constexpr uint32_t rows = 8;
  static constexpr uint32_t words_per_row = 4;

  uint32_t count;
  bool transposes;
  ptx::Space space;
  Lowering::Pointer pointer;
};

SmallMatrices take_small_matrices(Lowering& lowering, size_t register_operand, size_t address_operand) {
  Modifiers& modifiers = lowering.modifiers();
  take_small_matrix_modifiers(modifiers);
  const uint32_t count = 1U << modifiers.take_one({"x1", "x2", "x4"});
  const bool transposes = modifiers.take("trans");
  const ptx::Space space = modifiers.take_space();
  if (lowering.parts(register_operand).size() != count) throw NotModelledError();
  return {count, transposes, space, lowering.pointer(lowering.operand(address_operand), space)};
}

// The lane that gives a row's address loads that row, so that it is the one named when the address is bad.
void lower_load_matrix(Lowering& lowering) {
  constexpr uint32_t rows = SmallMatrices::rows;
  constexpr uint32_t words_per_row = SmallMatrices::words_per_row;
  const SmallMatrices matrices = take_small_matrices(lowering, 0, 1);
  const LanePlace place(lowering);

  synchronize_all_lanes(lowering);
  const std::vector<Value> row = lowering.choose(
      with_constant(lowering, "setp.lt.u32", place.lane, rows * matrices.count),
      [&] { return lowering.load(matrices.pointer, matrices.space, Type::b32, words_per_row); },
      [&] { return std::vector(words_per_row, lowering.constant(0)); });
  synchronize(lowering);
  for (uint32_t matrix = 0; matrix < matrices.count; ++matrix) {
    const Value source = with_constant(lowering, "add.s32", place.group, rows * matrix);
    Value pair = shuffle_from(lowering, row[0], source);
    for (uint32_t word = 1; word < words_per_row; ++word) {
      const Value offered = shuffle_from(lowering, row[word], source);
      const Value wanted = with_constant(lowering, "setp.eq.u32", place.member, word);
      pair = lowering.emit().compute("selp.b32", {offered, pair, wanted});
    }
    lowering.write(lowering.parts(0)[matrix], matrices.transposes ? transposed(lowering, place, pair) : pair);
  }
}

void lower_store_matrix(Lowering& lowering) {
  constexpr uint32_t rows = SmallMatrices::rows;
  constexpr uint32_t words_per_row = SmallMatrices::words_per_row;
  const SmallMatrices matrices = take_small_matrices(lowering, 1, 0);
  const LanePlace place(lowering);
  const Value first_source =
      with_constant(lowering, "shl.b32", with_constant(lowering, "and.b32", place.lane, rows - 1), 2);

  synchronize_all_lanes(lowering);
  std::vector<Value> row(words_per_row);
  for (uint32_t matrix = 0; matrix < matrices.count; ++matrix) {
    Value pair = lowering.read(lowering.parts(1)[matrix], Type::b32);
    if (matrices.transposes) pair = transposed(lowering, place, pair);
    const Value is_later = with_constant(lowering, "setp.ge.u32", place.lane, rows * matrix);
    for (uint32_t word = 0; word < words_per_row; ++word) {
      const Value offered = shuffle_from(lowering, pair, with_constant(lowering, "add.s32", first_source, word));
      row[word] = matrix == 0 ? offered : lowering.emit().compute("selp.b32", {offered, row[word], is_later});
    }
  }
  lowering.when(with_constant(lowering, "setp.lt.u32", place.lane, rows * matrices.count),
                [&] { lowering.store(matrices.pointer, matrices.space, Type::b32, row); });
  synchronize(lowering);
}

constexpr std::array rules = {Rule{"wmma", lower_wmma}, Rule{"ldmatrix", lower_load_matrix},
                              Rule{"stmatrix", lower_store_matrix}, Rule{"movmatrix", lower_move_matrix}};

}  // namespace

std::span<const Rule> matrix_rules() { return rules; }

}  // namespace warpgrind::cpu
