// PTX ISA, "Data Movement and Conversion Instructions": cp.async.bulk, cp.reduce.async.bulk and their tensor forms, and
// st.async and red.async, which signal an mbarrier in the same way.
#include <algorithm>
#include <bit>
#include <cstring>

#include "cpu/machine/agent.h"
#include "cpu/machine/cluster.h"
#include "cpu/machine/control.h"
#include "cpu/ops/reduction.h"
#include "cpu/ops/rules.h"
#include "cpu/ops/tiles.h"
#include "support/small_float.h"

namespace warpgrind::cpu {
namespace {

using ptx::Space;
using ptx::Type;
using Problem = BadOperand::Problem;

constexpr uint32_t piece = 16;

// In `Op::immediate`.
struct CopyForm {
  bool to_global = false;
  bool multicasts = false;
  bool is_im2col = false;
  uint8_t rank = 0;  // 0 for a copy with no tensor map.
  Reduction reduction = Reduction::none;
  Type type = Type::b8;
  uint16_t padding = 0;
};

// The op's inputs. A tensor map stands where the global address would.
enum Input : uint8_t { destination, source, barrier, block_mask, size_or_coordinates };
// Its accesses. A tensor's elements differ in size, so a reduction has one for each.
enum Access : uint8_t { reading, signalling, reading_map, writing };

Type type_of(TensorMap::Element element) {
  using enum Type;
  return std::array{u8, u16, u32, s32, u64, s64, f16, f32, f32, f64, bf16, f32, f32}[static_cast<size_t>(element)];
}

// What is moved from one place to another. The source is null where it is filled instead.
struct Move {
  uint64_t to = 0;
  std::optional<uint64_t> from;
  uint32_t size = 0;
};

// One lane's.
class BulkCopy {
 public:
  BulkCopy(const Op* op, Warp& warp, uint32_t lane)
      : op_(op),
        warp_(warp),
        lane_(lane),
        form_(std::bit_cast<CopyForm>(op->immediate)),
        agent_(op, warp, lane_bit(lane)),
        type_(form_.type) {}

  // False where the launch has ended. A copy that is skipped still signals, so that its waiters go on.
  bool run() {
    if (form_.rank != 0 && !read_map()) return end(LaunchResult::Ending::trap);
    if (map_.interleave != 0) {
      end_launch(op_, warp_, NotModelled{"a tensor map with an interleaved layout"}, LaunchResult::Ending::unsupported);
      return false;
    }
    if (form_.to_global) {
      const uint32_t thread = (warp_.index() * warp_size) + lane_;
      const uint32_t group = warp_.waits().bulk_groups[lane_];
      carry_out(input(destination), {agents::bulk_reader(thread), group}, {agents::bulk_writer(thread), group});
      return true;
    }
    if (!form_.multicasts) return copy_and_signal(input(destination), input(barrier));
    const Block& block = warp_.block();
    const uint32_t mask = input(block_mask) & 0xFFFF;
    agent_.require(mask >> block.cluster().size() == 0,
                   {Problem::no_such_block, last_lane(mask), block.cluster().size()});
    for (const uint32_t rank : EachLane(mask & lowest_lanes(block.cluster().size()))) {
      if (!copy_and_signal(block.address_in(rank, input(destination)).value_or(0),
                           block.address_in(rank, input(barrier)).value_or(0)))
        return false;
    }
    return true;
  }

 private:
  uint64_t input(size_t index) const { return warp_.read(op_->details->operand(index), lane_).value; }
  const MemoryForm& access(size_t index) const { return op_->details->agent_accesses[index]; }
  const MemoryForm& write_access() const {
    return access(writing + (form_.reduction != Reduction::none ? std::countr_zero(ptx::size_of(type_)) : 0));
  }
  const TensorMap* map() const { return form_.rank != 0 ? &map_ : nullptr; }
  uint32_t bytes() const { return form_.rank != 0 ? tile_.bytes() : input(size_or_coordinates); }

  bool end(LaunchResult::Ending ending) const {
    warp_.block().launch().end(ending);
    return false;
  }

  bool read_map() {
    const Address address = input(form_.to_global ? destination : source);
    const Target place = find_target(warp_, address);
    const bool is_reachable = place.object == nullptr || place.allocation != nullptr;
    if (!agent_.require(is_reachable, {.problem = Problem::misplaced_tensor_map, .object = place.object})) return false;
    if (!agent_.find(access(reading_map), address, TensorMap::alignment)) return false;
    const Stretch whole{address - place.base, TensorMap::bytes};
    if (!agent_.fits(access(reading_map), place, whole)) return false;
    notice_host_writes(*place.allocation, {whole.offset, whole.offset + whole.size});
    if (Touches* footprint = warp_.block().footprint(place.allocation, access(reading_map).access))
      footprint->add(ByteRange{whole.offset, whole.offset + whole.size});
    std::memcpy(static_cast<void*>(&map_), place.data + whole.offset, sizeof map_);
    if (const Sample* sample = warp_.block().launch().launch.sample)
      map_ = sample->decode(std::span<const std::byte, TensorMap::bytes>(place.data + whole.offset, TensorMap::bytes));
    const bool is_map = place.definedness->is_defined({whole.offset, whole.offset + sizeof(Address)}) &&
                        map_.is_sound() && form_.is_im2col == (map_.pixels != 0);
    if (!agent_.require(is_map, {.problem = Problem::not_a_tensor_map, .object = place.object}) ||
        !agent_.require(map_.rank() == form_.rank, {Problem::other_rank, form_.rank, map_.rank()}))
      return false;
    type_ = type_of(map_.element);
    for (uint32_t i = 0; i < form_.rank; ++i) start_[i] = static_cast<int32_t>(input(size_or_coordinates + i));
    std::array<uint16_t, 3> filter_offsets{};
    for (uint32_t i = size_or_coordinates + form_.rank, n = 0; i < op_->details->input_count; ++i)
      filter_offsets.at(n++) = input(i);
    tile_ = tile_at(map_, start_, filter_offsets);
    return true;
  }

  bool copy_and_signal(Address to, Address barrier_address) {
    const auto target = agent_.find(access(signalling), barrier_address, sizeof(MbarrierState));
    if (!target || !agent_.fits(access(signalling), *target, {barrier_address - target->base, sizeof(MbarrierState)}))
      return end(LaunchResult::Ending::trap);
    const Errand errand{Mbarrier(warp_, *target, barrier_address, nullptr).name(),
                        warp_.block().mbarriers().next_errand()};
    carry_out(to, errand, errand);
    agent_.signal(errand, access(signalling), *target, barrier_address, bytes());
    return true;
  }

  bool has_valid_extent() const {
    if (form_.rank == 0) return agent_.require(bytes() % piece == 0, {Problem::odd_size, bytes(), piece});
    const int32_t lowest = form_.to_global && !form_.is_im2col ? std::ranges::min(start_) : 0;
    return agent_.require(int64_t{start_[0]} * map_.element_size() % piece == 0,
                          {Problem::misaligned_coordinate, start_[0], piece / map_.element_size()}) &&
           agent_.require(lowest >= 0, {Problem::negative_coordinate, lowest});
  }

  // With offsets from the two addresses. Here `to` is the side in shared memory.
  std::vector<Move> moves_of_tile(Address shared) const {
    std::vector<Move> moves;
    for (uint64_t number = 0; number < tile_.rows.size(); ++number) {
      Tile::Row row = tile_.rows[number];
      // Measured: a store writes whole pieces, also where the tensor's row ends inside one.
      if (form_.to_global) row.end = (row.end + piece - 1) / piece * piece;
      for (uint32_t at = 0; at < tile_.row_bytes;) {
        const uint32_t change = at < row.begin ? row.begin : at < row.end ? row.end : tile_.row_bytes;
        const uint32_t end = map_.swizzle != 0 ? std::min(change, (at / piece + 1) * piece) : change;
        const bool is_inside = at >= row.begin && at < row.end;
        moves.push_back({swizzled(shared + (number * tile_.pitch) + at, map_.swizzle) - shared,
                         is_inside ? std::optional(row.offset + at - row.begin) : std::nullopt, end - at});
        at = end;
      }
    }
    return moves;
  }

  std::vector<Move> plan(Address to, Address from) const {
    if (form_.rank == 0) return {{0, 0, bytes()}};
    std::vector<Move> moves = moves_of_tile(form_.to_global ? from : to);
    if (!form_.to_global) return moves;
    std::erase_if(moves, [](const Move& move) { return !move.from; });
    for (Move& move : moves) std::swap(move.to, *move.from);
    return moves;
  }

  static std::vector<Stretch> merged(std::vector<Stretch> stretches) {
    std::ranges::sort(stretches, {}, &Stretch::offset);
    std::vector<Stretch> result;
    for (const Stretch& next : stretches) {
      if (result.empty() || result.back().offset + result.back().size < next.offset) result.push_back({next.offset, 0});
      result.back().size = std::max(result.back().size, next.offset + next.size - result.back().offset);
    }
    return result;
  }

  void carry_out(Address to, Errand reader, Errand writer) {
    constexpr uint32_t tile_alignment = 128;
    Address from = input(source);
    if (form_.rank != 0) (form_.to_global ? to : from) = map_.address;
    const uint32_t of_shared = form_.rank != 0 ? tile_alignment : piece;
    const TensorMap* const to_map = form_.to_global ? map() : nullptr;
    const TensorMap* const from_map = form_.to_global ? nullptr : map();
    if (bytes() == 0) return;
    std::vector<Move> moves = plan(to, from);
    const auto target = agent_.find(write_access(), to, form_.to_global ? piece : of_shared, to_map);
    const auto origin = agent_.find(access(reading), from, form_.to_global ? of_shared : piece, from_map);
    bool is_sound = target && origin && has_valid_extent();
    std::vector<Stretch> written;
    std::vector<Stretch> read;
    for (Move& move : moves) {
      written.push_back({move.to += target ? to - target->base : 0, move.size});
      if (move.from && origin) read.push_back({* move.from += from - origin->base, move.size});
    }
    written = merged(std::move(written));
    read = merged(std::move(read));
    const auto all_fit = [&](const MemoryForm& form, const Target& place, std::span<const Stretch> all,
                             const TensorMap* through) {
      return std::ranges::all_of(all, [&](Stretch bytes) { return agent_.fits(form, place, bytes, through); });
    };
    is_sound = is_sound && all_fit(write_access(), *target, written, to_map) &&
               all_fit(access(reading), *origin, read, from_map);
    if (!is_sound) return spoil(find_target(warp_, to), to, written, target.has_value());
    agent_.announce(reader, access(reading), *origin, read);
    agent_.announce(writer, write_access(), *target, written);
    for (const Move& move : moves) apply(move, *target, *origin);
    warp_.block().note_change();
  }

  // What a skipped copy would have brought is no further mistake.
  static void spoil(const Target& target, Address address, std::span<const Stretch> stretches, bool are_placed) {
    for (const Stretch& bytes : target.is_shared() ? stretches : std::span<const Stretch>()) {
      const uint64_t begin = std::min(bytes.offset + (are_placed ? 0 : address - target.base), target.object->size);
      const uint64_t end = std::min(begin + bytes.size, target.object->size);
      if (begin < end) target.definedness->undefine({begin, end}, poison);
    }
  }

  void apply(const Move& move, const Target& to, const Target& from) const {
    if (!move.from) {
      // Measured: each pair of bytes gets this, whatever the element.
      const uint16_t filling = map_.fills_with_nan != 0 ? 0x7FF7 : 0;
      for (uint64_t at = move.to; at < move.to + move.size; ++at)
        to.data[at] = static_cast<std::byte>(filling >> (at % 2 * 8));
      return to.definedness->define({move.to, move.to + move.size});
    }
    if (form_.reduction == Reduction::none) {
      agent_.move(to, move.to, from, {*move.from, move.size});
      if (map_.element >= TensorMap::Element::tf32 && !form_.to_global) round_to_tf32(to.data + move.to, move.size);
      return;
    }
    const uint32_t size = ptx::size_of(type_);
    for (uint32_t at = 0; at < move.size; at += size)
      reduce_into(warp_, agent_.site(), to, move.to + at, form_.reduction, type_,
                  from.read(warp_, agent_.site(), *move.from + at, size, 0));
  }

  static void round_to_tf32(std::byte* bytes, uint32_t size) {
    for (uint32_t at = 0; at < size; at += 4) {
      const auto number = std::bit_cast<float>(static_cast<uint32_t>(load_bytes(bytes + at, 4)));
      store_bytes(bytes + at, 4, round_to_format(number, 8, 10, Rounding::nearest) << 13);
    }
  }

  const Op* op_;
  Warp& warp_;
  uint32_t lane_;
  CopyForm form_;
  Agent agent_;
  Type type_;
  TensorMap map_;
  TensorCoordinates start_{};
  Tile tile_;
};

// False where that has ended the launch, since nothing tells what the threads that wait should get.
bool has_defined_inputs(const Op* op, Warp& warp, size_t count) {
  for (size_t i = 0; i < count && warp.has_undefined(); ++i) {
    if (warp.check_defined(op, op->details->input(i), UndefinedUse::Use::address) == 0) continue;
    warp.block().launch().end(LaunchResult::Ending::trap);
    return false;
  }
  return true;
}

// Lanes that store the same tile to the same place at once write the same bytes, as in CUTLASS's epilogues. The first
// lane's copy stands for them all.
bool repeats_first_store(const Op* op, const Warp& warp, uint32_t lane) {
  const auto form = std::bit_cast<CopyForm>(op->immediate);
  const uint32_t first = first_lane(warp.active);
  if (lane == first || !form.to_global || form.reduction != Reduction::none) return false;
  for (size_t i = 0; i < op->details->input_count; ++i) {
    if (warp.read(op->details->operand(i), lane).value != warp.read(op->details->operand(i), first).value) return false;
  }
  return true;
}

const Op* run_copy(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  if (!has_defined_inputs(op, warp, op->details->input_count)) return suspended;
  for (const uint32_t lane : EachLane(warp.active)) {
    if (!repeats_first_store(op, warp, lane) && !BulkCopy(op, warp, lane).run()) return suspended;
  }
  return op + 1;
}

const Op* run_commit(const Op* op, Registers& registers) {
  for (const uint32_t lane : EachLane(registers.active)) ++Warp::of(registers).waits().bulk_groups[lane];
  return op + 1;
}

template <bool only_for_reads>
const Op* run_wait(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  BlockObserver* const observer = warp.block().observer();
  for (const uint32_t lane : EachLane(observer != nullptr ? warp.active : 0)) {
    const uint32_t thread = (warp.index() * warp_size) + lane;
    const uint32_t committed = warp.waits().bulk_groups[lane];
    const uint32_t complete = committed - std::min<uint64_t>(committed, op->immediate);
    observer->on_errands_awaited({agents::bulk_reader(thread), complete}, warp.index(), lane_bit(lane));
    if (!only_for_reads)
      observer->on_errands_awaited({agents::bulk_writer(thread), complete}, warp.index(), lane_bit(lane));
  }
  return op + 1;
}

// Its inputs are the address, that of the barrier and the values. Its accesses are to those two.
const Op* run_remote_store(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const OpDetails& details = *op->details;
  const auto form = std::bit_cast<CopyForm>(op->immediate);
  const MemoryForm& store = details.agent_accesses[0];
  const MemoryForm& signal = details.agent_accesses[1];
  if (!has_defined_inputs(op, warp, 2)) return suspended;
  for (const uint32_t lane : EachLane(warp.active)) {
    const Agent agent(op, warp, lane_bit(lane));
    const Address address = warp.input<Address>(op->slots[0])[lane];
    const Address barrier_address = warp.input<Address>(op->slots[1])[lane];
    const auto barrier = agent.find(signal, barrier_address, signal.access.width);
    if (!barrier || !agent.fits(signal, *barrier, {barrier_address - barrier->base, signal.access.width})) {
      warp.block().launch().end(LaunchResult::Ending::trap);
      return suspended;
    }
    const Errand errand{Mbarrier(warp, *barrier, barrier_address, nullptr).name(),
                        warp.block().mbarriers().next_errand()};
    const auto target = agent.find(store, address, store.access.width);
    if (const Stretch bytes{address - (target ? target->base : 0), store.access.width};
        target && agent.fits(store, *target, bytes)) {
      agent.announce(errand, store, *target, std::array{bytes});
      for (uint64_t i = 0; i < store.value_count(); ++i) {
        const Datum value = warp.read(details.operand(2 + i), lane);
        if (form.reduction != Reduction::none) {
          reduce_into(warp, details.site, *target, bytes.offset, form.reduction, form.type, value);
        } else {
          target->write(bytes.offset + (i * store.access.value_width), store.access.value_width, lane, value);
        }
      }
    }
    agent.signal(errand, signal, *barrier, barrier_address, store.access.width);
  }
  return op + 1;
}

MemoryForm done_by(AccessSite::Doer doer, MemoryForm form) {
  form.access.doer = doer;
  form.access.atomic = form.access.action == AccessSite::Action::update;
  form.access.scope = Scope::device;
  return form;
}

std::vector<MemoryForm> accesses_of(const CopyForm& form, Space to, Space from) {
  using enum AccessSite::Action;
  std::vector<MemoryForm> all = {memory_form(read, from, Type::b32, 4), mbarrier_form(update, Space::shared),
                                 memory_form(read, Space::generic, Type::b32, 4)};
  if (form.reduction == Reduction::none) {
    all.push_back(memory_form(write, to, Type::b32, 4));
  } else {
    for (const Type type : {Type::b8, Type::b16, Type::b32, Type::b64}) all.push_back(memory_form(update, to, type));
  }
  for (MemoryForm& each : all) each = done_by(AccessSite::Doer::bulk_copy, each);
  return all;
}

void lower_copy(Lowering& lowering, bool reduces) {
  static constexpr ir::Effect copy{.run = run_copy, .has_agents = true};
  Modifiers& modifiers = lowering.modifiers();
  CopyForm form{.multicasts = modifiers.take("multicast::cluster")};
  if (modifiers.take("tensor")) {
    form.rank = modifiers.take_one({"1d", "2d", "3d", "4d", "5d"}) + 1;
    form.is_im2col = modifiers.take_any({"tile", "im2col", "im2col_no_offs"}).value_or(0) != 0;
  }
  if (reduces) form.reduction = take_reduction(modifiers);
  if (reduces && form.rank == 0) form.type = modifiers.take_type();
  const Space to = modifiers.take_space();
  const Space from = modifiers.take_space();
  form.to_global = modifiers.take_one({"bulk_group", "mbarrier::complete_tx::bytes"}) == 0;
  modifiers.drop_cache_hints();

  size_t next = 2;
  std::vector<ir::Value> extent;
  const ptx::Operand& tensor = lowering.operand(form.to_global ? 0 : 1);
  if (form.rank == 0) {
    extent.push_back(lowering.read(lowering.operand(next++), Type::u32));
  } else if (tensor.parts.size() == 2 && tensor.parts[1].parts.size() == form.rank) {
    for (const ptx::Operand& coordinate : tensor.parts[1].parts) extent.push_back(lowering.read(coordinate, Type::s32));
  } else {
    throw NotModelledError();
  }
  std::vector inputs = {lowering.address(0, to), lowering.address(1, from),
                        form.to_global ? lowering.constant(0, true) : lowering.address(next++, Space::shared)};
  if (form.is_im2col && !form.to_global) {
    if (lowering.parts(next).size() > 3) throw NotModelledError();
    for (const ptx::Operand& offset : lowering.parts(next++)) extent.push_back(lowering.read(offset, Type::u16));
  }
  inputs.push_back(form.multicasts ? lowering.read(lowering.operand(next), Type::u16) : lowering.constant(0));
  inputs.insert(inputs.end(), extent.begin(), extent.end());
  lowering.start_agent(copy, 0, inputs, std::bit_cast<uint64_t>(form), accesses_of(form, to, from));
}

}  // namespace

void lower_bulk_copy(Lowering& lowering, bool reduces) {
  static constexpr ir::Effect commit{.run = run_commit, .has_agents = true};
  static constexpr ir::Effect wait_for_reads{.run = run_wait<true>};
  static constexpr ir::Effect wait{.run = run_wait<false>};
  Modifiers& modifiers = lowering.modifiers();
  if (modifiers.take("prefetch")) {
    modifiers = Modifiers(ptx::Spelling(""));
  } else if (modifiers.take("commit_group")) {
    lowering.effect(commit, {}, {});
  } else if (modifiers.take("wait_group")) {
    lowering.effect(modifiers.take("read") ? wait_for_reads : wait, {}, {}, lowering.operand(0).value);
  } else {
    lower_copy(lowering, reduces);
  }
}

void lower_remote_store(Lowering& lowering) {
  static constexpr ir::Effect store{.run = run_remote_store, .has_agents = true};
  using enum AccessSite::Action;
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_one({"mbarrier::complete_tx::bytes"});
  modifiers.take_any({"weak", "relaxed"});
  modifiers.take_scope();
  const Space space = modifiers.take_space();
  const uint32_t count = modifiers.take_vector_size();
  CopyForm form{.type = modifiers.take_type()};
  if (modifiers.opcode() == "red") form.reduction = take_reduction(modifiers);
  if (lowering.parts(1).size() != count) throw NotModelledError();
  std::vector inputs = {lowering.address(0, space), lowering.address(2, space)};
  for (const ptx::Operand& value : lowering.parts(1)) inputs.push_back(lowering.read(value, form.type));
  const MemoryForm data =
      memory_form(form.reduction != Reduction::none ? update : write, Space::shared, form.type, count);
  lowering.start_agent(store, 0, inputs, std::bit_cast<uint64_t>(form),
                       {done_by(AccessSite::Doer::remote_store, data),
                        done_by(AccessSite::Doer::remote_store, mbarrier_form(update, Space::shared))});
}

}  // namespace warpgrind::cpu
