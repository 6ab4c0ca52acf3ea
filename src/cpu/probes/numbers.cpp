// Follows NaNs and infinities through registers and memory, by the model in `model/number_origins.h`.
//
// Until a warp holds such a value, each op costs one look at its result.
#include <emmintrin.h>
#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "cpu/base/addresses.h"
#include "cpu/machine/lane_access.h"
#include "cpu/probes/probes.h"

namespace warpgrind::cpu {
namespace {

using enum ElementType::Class;
constexpr std::array<ElementType, 4> floating_types = {{{floating, 4}, {floating, 8}, {floating, 2}, {brain_float, 2}}};

// The bits of the first NaN or infinity among the values of `type` in the low `width` bytes, preferring a NaN.
std::optional<uint64_t> non_finite_part(uint64_t bits, uint32_t width, ElementType type) {
  std::optional<uint64_t> found;
  for (uint32_t at = 0; at + type.size <= width; at += type.size) {
    const uint64_t part = bits >> (8 * at);
    if (!type.is_finite(part) && (!found || type.is_nan(part))) found = part;
  }
  return found;
}

// The 32-bit words that have all bits of `mask` set.
LaneMask words_with(const uint32_t* words, uint32_t mask) {
  const __m128i wanted = _mm_set1_epi32(static_cast<int>(mask));
  const auto test = [&](size_t at) {
    return _mm_cmpeq_epi32(_mm_and_si128(_mm_load_si128(reinterpret_cast<const __m128i*>(words + at)), wanted), wanted);
  };
  const auto half = [&](size_t at) {
    const __m128i bytes =
        _mm_packs_epi16(_mm_packs_epi32(test(at), test(at + 4)), _mm_packs_epi32(test(at + 8), test(at + 12)));
    return static_cast<uint32_t>(_mm_movemask_epi8(bytes));
  };
  return half(0) | (half(warp_size / 2) << 16);
}

// For a wide register it may also answer for lanes that are not active.
bool may_hold_non_finite(const Warp& warp, RegisterRef source, ElementType type) {
  const auto* words = warp.input<uint32_t>(source.slot);
  const auto mask = static_cast<uint32_t>(type.size == 8 ? type.exponent_mask() >> 32 : type.exponent_mask());
  const auto found_in = [&](const uint32_t* part) {
    return words_with(part, mask) | (type.size == 2 ? words_with(part, mask << 16) : 0);
  };
  if (!source.wide) return (found_in(words) & warp.active) != 0;
  const LaneMask upper_halves = type.size == 8 ? 0xAAAA'AAAA : all_lanes;
  return ((found_in(words) | found_in(words + warp_size)) & upper_halves) != 0;
}

class Numbers final : public Probe {
 public:
  explicit Numbers(Block& block) : Probe(block), origins_(inquiry_.numbers), warps_(block.warps().size()) {}

  void begin_block() override {
    for (Shadow& shadow : warps_) shadow.clear();
    private_memory_.clear();
  }

  bool follows(const Warp& warp) override {
    shadow_ = &warps_[warp.index()];
    is_quiet_ = shadow_->tainted == 0;
    return true;
  }

  void before(const Op* op, Warp& warp) override {
    const OpDetails& details = *op->details;
    if (is_quiet_ && !details.notes && !origins_.has_stored_any()) {
      // Nearly every op ends here. Only an input that the result overwrites must be kept.
      const Semantics* semantics = details.semantics;
      shortcut_ = semantics == nullptr || semantics->results[0] < ptx::Type::f16         ? Shortcut::nothing
                  : semantics->results[0] == ptx::Type::f32 && details.result_count == 1 ? Shortcut::single
                                                                                         : Shortcut::none;
      if (shortcut_ == Shortcut::single)
        std::memcpy(overwritten_.data(), warp.input<std::byte>(op->slots[0]), register_bytes);
      if (shortcut_ != Shortcut::none) return;
    }
    shortcut_ = Shortcut::none;
    any_tainted_input_ = false;
    for (size_t i = 0; shadow_->tainted != 0 && i < details.input_count; ++i)
      any_tainted_input_ |= (lanes_of(warp, details.input(i)) & warp.active) != 0;
    const bool loads = is_access(details) && details.result_count != 0 && origins_.has_stored_any();
    const bool computes =
        details.semantics != nullptr && ptx::element_type_of(details.semantics->results[0]).is_floating();
    // A result may take the very register of an input.
    has_kept_ = any_tainted_input_ || loads || computes;
    if (has_kept_) keep_inputs(details, warp);
    if (!details.notes) return;
    if (details.notes->mark == Mark::math_call) on_math_call(op, warp);
    if (!private_memory_.empty() && !details.notes->printf_arguments.empty()) on_printf(details, warp);
  }

  void after(const Op* op, Warp& warp) override {
    const OpDetails& details = *op->details;
    if (shortcut_ == Shortcut::nothing) return;
    if (shortcut_ == Shortcut::single) {
      if (!may_hold_non_finite(warp, {op->slots[0]}, floating_types[0])) return;
      any_tainted_input_ = false;
      keep_inputs(details, warp);
      for (size_t i = 0; i < details.input_count; ++i) {
        if (details.input(i) == op->slots[0]) inputs_[i] = overwritten_.data();
      }
    }
    if (is_access(details)) return on_access(op, warp);
    for (uint32_t i = 0; i < details.result_count; ++i) {
      const RegisterRef result = details.operand(i);
      const Semantics* semantics = details.semantics;
      const ElementType type = semantics != nullptr ? ptx::element_type_of(semantics->results[i]) : ElementType();
      const bool computes = type.is_floating() && semantics->rule != ShadowRule::select;
      Taint taint;
      if (computes && may_hold_non_finite(warp, result, type)) {
        taint = computed(op, warp, i);
      } else if (!computes && any_tainted_input_) {
        taint = moved(details, warp, result);
      } else if (shadow_->tainted == 0) {
        continue;
      }
      set(warp, result.slot, taint);
    }
  }

 private:
  struct Taint {
    LaneMask lanes = 0;
    std::array<NumberId, warp_size> origins;  // Only for those lanes.

    void add(uint32_t lane, NumberId id) {
      if (id == 0) return;
      lanes |= lane_bit(lane);
      origins[lane] = id;
    }
    NumberId at(uint32_t lane) const { return has_lane(lanes, lane) ? origins[lane] : 0; }
  };
  struct Shadow {
    std::vector<std::pair<const std::byte*, std::vector<Taint>>> frames;
    size_t tainted = 0;  // Registers.

    void clear() {
      if (std::exchange(tainted, 0) != 0) frames.clear();
    }
  };
  // An operand of the operation that is being judged, in one lane.
  struct Input {
    uint64_t bits = 0;
    ElementType type;
    uint32_t width = 0;
    NumberId origin = 0;
  };
  struct KeptInput {
    alignas(64) std::array<std::byte, 2 * register_bytes> bytes;
    Taint taint;
  };

  Taint* taint_of(const Warp& warp, Slot slot) {
    if (slot < 0) return nullptr;
    auto frame = std::ranges::find_if(shadow_->frames, [&](const auto& known) { return known.first == warp.frame; });
    if (frame == shadow_->frames.end()) {
      const size_t registers = warp.activation().routine.frame_bytes / register_bytes;
      frame = shadow_->frames.emplace(frame, warp.frame, std::vector<Taint>(registers));
    }
    return &frame->second[slot / register_bytes];
  }
  LaneMask lanes_of(const Warp& warp, Slot slot) { return slot < 0 ? 0 : taint_of(warp, slot)->lanes; }

  void set(const Warp& warp, Slot slot, const Taint& taint) {
    Taint* held = taint_of(warp, slot);
    if (held == nullptr) return;
    shadow_->tainted -= held->lanes != 0 ? 1 : 0;
    held->lanes &= ~warp.active;
    for (const uint32_t lane : EachLane(taint.lanes)) held->add(lane, taint.origins[lane]);
    shadow_->tainted += held->lanes != 0 ? 1 : 0;
    is_quiet_ = shadow_->tainted == 0;
  }

  // Only those that the op may overwrite are copied.
  void keep_inputs(const OpDetails& details, const Warp& warp) {
    if (kept_.size() < details.input_count) kept_.resize(details.input_count);
    inputs_.resize(details.input_count);
    for (size_t i = 0; i < details.input_count; ++i) {
      const RegisterRef input = details.operand(details.result_count + i);
      inputs_[i] = warp.input<std::byte>(input.slot);
      kept_[i].taint.lanes = 0;
      if (any_tainted_input_ && input.slot >= 0) kept_[i].taint = *taint_of(warp, input.slot);
      if (std::ranges::count(std::span(details.slots).first(details.result_count), input.slot) == 0) continue;
      std::memcpy(kept_[i].bytes.data(), inputs_[i], register_bytes);
      if (input.wide) std::memcpy(&kept_[i].bytes[register_bytes], inputs_[i] + register_bytes, register_bytes);
      inputs_[i] = kept_[i].bytes.data();
    }
  }
  uint64_t input_bits(const OpDetails& details, size_t index, uint32_t lane) const {
    return details.wide[details.result_count + index] ? reinterpret_cast<const uint64_t*>(inputs_[index])[lane]
                                                      : reinterpret_cast<const uint32_t*>(inputs_[index])[lane];
  }

  // Bits that are only moved keep their origin. A number that is compared, or converted to an integer, has none.
  Taint moved(const OpDetails& details, const Warp& warp, RegisterRef result) const {
    Taint taint;
    const Semantics* semantics = details.semantics;
    const bool selects = semantics != nullptr && semantics->rule == ShadowRule::select;
    if (semantics == nullptr ? !is_shuffle(details)
                             : !selects && ptx::element_type_of(semantics->inputs[0]).is_floating())
      return taint;
    if (semantics != nullptr && semantics->results[0] == ptx::Type::pred) return taint;
    for (const uint32_t lane : EachLane(warp.active)) {
      const uint64_t bits = warp.read(result, lane).value;
      for (size_t i = 0; i < details.input_count && !has_lane(taint.lanes, lane); ++i) {
        const Taint& from = kept_[i].taint;
        for (const uint32_t source : EachLane(semantics == nullptr ? from.lanes : from.lanes & lane_bit(lane))) {
          if ((semantics != nullptr && !selects) || input_bits(details, i, source) == bits)
            taint.add(lane, from.origins[source]);
          if (has_lane(taint.lanes, lane)) break;
        }
      }
    }
    return taint;
  }

  Taint computed(const Op* op, const Warp& warp, uint32_t index) {
    const OpDetails& details = *op->details;
    const Semantics& semantics = *details.semantics;
    const ptx::Type result_type = semantics.results[index];
    Taint taint;
    for (const uint32_t lane : EachLane(warp.active)) {
      const Input result{warp.read(details.operand(index), lane).value, ptx::element_type_of(result_type),
                         ptx::size_of(result_type)};
      if (!non_finite_part(result.bits, result.width, result.type)) continue;
      operands_.clear();
      for (size_t i = 0; i < details.input_count; ++i) {
        // A product of matrices takes its inputs from all lanes.
        const Taint& from = kept_[i].taint;
        const uint32_t source = semantics.warp_wide && from.lanes != 0 ? first_lane(from.lanes) : lane;
        operands_.push_back({input_bits(details, i, source), ptx::element_type_of(semantics.inputs[i]),
                             ptx::size_of(semantics.inputs[i]), from.at(source)});
      }
      taint.add(lane, judge(op, warp, lane, result));
    }
    return taint;
  }

  // What a math function does inside is its own affair, so it is judged as one operation.
  void on_math_call(const Op* op, const Warp& warp) {
    const OpDetails& details = *op->details;
    const ElementType type = details.notes->type;
    if (!any_tainted_input_ && !may_hold_non_finite(warp, details.operand(0), type)) return;
    Taint taint;
    for (const uint32_t lane : EachLane(warp.active)) {
      const Input result{warp.read(details.operand(0), lane).value, type, type.size};
      if (type.is_finite(result.bits)) continue;
      operands_.clear();
      for (size_t i = 1; i < details.input_count; ++i) {
        const NumberId origin = any_tainted_input_ ? kept_[i].taint.at(lane) : 0;
        operands_.push_back({warp.read(details.operand(i), lane).value, type, type.size, origin});
      }
      taint.add(lane, judge(op, warp, lane, result));
    }
    set(warp, details.slots[0], taint);
  }

  // The origin of a result that is not finite, given `operands_`.
  NumberId judge(const Op* op, const Warp& warp, uint32_t lane, const Input& result) {
    const uint64_t bits = non_finite_part(result.bits, result.width, result.type).value_or(0);
    const bool is_nan = result.type.is_nan(bits);
    NumberId parent = 0;
    bool has_infinity = false;
    bool has_nan = false;
    for (const Input& operand : operands_) {
      const auto part =
          operand.type.is_floating() ? non_finite_part(operand.bits, operand.width, operand.type) : std::nullopt;
      if (!part) continue;
      const bool brings_nan = operand.type.is_nan(*part);
      if (operand.origin != 0 && (parent == 0 || (brings_nan && !has_nan))) parent = operand.origin;
      (brings_nan ? has_nan : has_infinity) = true;
    }
    if (parent != 0 && origins_.at(parent).type == result.type && origins_.at(parent).is_nan == is_nan) return parent;
    if (parent == 0 && ((has_infinity && !is_nan) || is_built_in(op->details->site))) return 0;
    const auto [known, is_new] = judged_.try_emplace({op, parent, is_nan});
    if (!is_new) return known->second;
    NumberOrigin origin = parent != 0 ? origins_.at(parent) : NumberOrigin{.was_given = has_nan};
    if (parent == 0 || (is_nan && !origin.is_nan))
      (parent == 0 ? origin.first : origin.became_nan) = describe(op, warp, lane, value_text(result.type, bits));
    origin.type = result.type;
    origin.is_nan = is_nan;
    return known->second = origins_.intern(std::move(origin));
  }

  NumberOrigin::Making describe(const Op* op, const Warp& warp, uint32_t lane, std::string result) {
    const OpDetails& details = *op->details;
    const Deed who = deed(Action::set, details.site, warp, lane);
    const std::string_view name = details.name;
    NumberOrigin::Making making{
        who.site,  details.notes ? details.notes->text : std::string(name.substr(0, name.find('.'))),
        {},        std::move(result),
        who.work,  who.block,
        who.thread};
    for (const Input& operand : operands_) making.inputs.push_back(value_text(operand.type, operand.bits));
    return making;
  }

  Address address_of(const Op* op, uint32_t lane) const {
    const MemoryForm& form = op->details->memory;
    const uint64_t index = input_bits(*op->details, 1, lane);
    return input_bits(*op->details, 0, lane) + ((form.signed_index ? sign_extend(index, 4) : index) * form.scale) +
           op->immediate;
  }

  // Every thread has its local variables at the same addresses.
  static std::optional<Address> private_key(Address address, const Warp& warp, uint32_t lane) {
    constexpr uint32_t thread_shift = 24;
    if (addresses::is_local(address)) return address + (uint64_t{(warp.index() * warp_size) + lane} << thread_shift);
    return addresses::is_shared(address) ? std::optional(address) : std::nullopt;
  }

  std::atomic<NumberId>* global_entry(Address address, bool makes) {
    if (address / NumberOrigins::page_bytes != page_number_ || !page_) {
      page_ = origins_.page_at(address, makes);
      page_number_ = address / NumberOrigins::page_bytes;
    }
    return page_ ? &NumberOrigins::entry_in(*page_, address) : nullptr;
  }

  NumberId recall(Address address, const Warp& warp, uint32_t lane) {
    if (const std::optional<Address> key = private_key(address, warp, lane)) {
      const auto known = private_memory_.find(*key);
      return known != private_memory_.end() ? known->second : 0;
    }
    const std::atomic<NumberId>* entry = global_entry(address, false);
    return entry != nullptr ? entry->load(std::memory_order_relaxed) : 0;
  }

  void remember(Address address, const Warp& warp, uint32_t lane, NumberId id) {
    if (const std::optional<Address> key = private_key(address, warp, lane)) {
      id != 0 ? void(private_memory_[*key] = id) : void(private_memory_.erase(*key));
    } else if (std::atomic<NumberId>* entry = global_entry(address, id != 0)) {
      entry->store(id, std::memory_order_relaxed);
    }
  }

  Taint loaded(const Op* op, const Warp& warp, uint32_t index) {
    const RegisterRef result = op->details->operand(index);
    const uint32_t width = op->details->memory.access.value_width;
    Taint taint;
    for (const ElementType type : floating_types) {
      if (!origins_.has_stored(type) || !may_hold_non_finite(warp, result, type)) continue;
      for (const uint32_t lane : EachLane(warp.active)) {
        const uint64_t bits = warp.read(result, lane).value;
        for (uint32_t at = 0; at + type.size <= width; at += type.size) {
          if (type.is_finite(bits >> (8 * at))) continue;
          const NumberId id = recall(address_of(op, lane) + (uint64_t{index} * width) + at, warp, lane);
          if (id != 0 && origins_.at(id).type == type) taint.add(lane, id);
        }
      }
    }
    return taint;
  }

  // An infinity with no origin replaces one that had one. A finite value needs no such care.
  void store(const Op* op, const Warp& warp, uint32_t index) {
    const OpDetails& details = *op->details;
    const RegisterRef source = details.operand(details.result_count + 2 + index);
    const uint32_t width = details.memory.access.value_width;
    const Taint taint = any_tainted_input_ ? kept_[2 + index].taint : Taint();
    for (const uint32_t lane : EachLane(taint.lanes & warp.active))
      origins_.note_stored(origins_.at(taint.origins[lane]).type);
    for (const ElementType type : floating_types) {
      if (!origins_.has_stored(type) ||
          (taint.lanes == 0 && !(details.is_plain_access && may_hold_non_finite(warp, source, type))))
        continue;
      for (const uint32_t lane : EachLane(warp.active)) {
        const NumberId id = taint.at(lane);
        if (id != 0 ? origins_.at(id).type != type : !details.is_plain_access) continue;
        const uint64_t bits = id != 0 ? input_bits(details, 2 + index, lane) : warp.read(source, lane).value;
        const Address address = id != 0 ? address_of(op, lane) : address_in_lane(op, warp, lane);
        for (uint32_t at = 0; at + type.size <= width; at += type.size) {
          const Address place = address + (uint64_t{index} * width) + at;
          if (type.is_finite(bits >> (8 * at))) continue;
          const NumberId old = id == 0 ? recall(place, warp, lane) : 0;
          if (id != 0 || (old != 0 && origins_.at(old).type == type)) remember(place, warp, lane, id);
        }
      }
    }
  }

  void on_access(const Op* op, const Warp& warp) {
    const OpDetails& details = *op->details;
    const bool is_followed = details.is_plain_access || is_atomic_update(details);
    for (uint32_t i = 0; i < details.result_count; ++i) {
      const Taint taint = is_followed && has_kept_ ? loaded(op, warp, i) : Taint();
      if (taint.lanes != 0 || shadow_->tainted != 0) set(warp, details.slots[i], taint);
    }
    if (!is_followed || !op->writes_memory || (!any_tainted_input_ && !origins_.has_stored_any())) return;
    for (uint32_t i = 0; i + 2 < details.input_count; ++i) store(op, warp, details.is_plain_access ? i : 0);
  }

  void on_printf(const OpDetails& details, Warp& warp) {
    for (const uint32_t lane : EachLane(warp.active)) {
      for (const PrintfArgument& argument : details.notes->printf_arguments) {
        const Address address = warp.read(details.operand(2), lane).value + argument.offset;
        const NumberId id = argument.size == sizeof(double) ? recall(address, warp, lane) : 0;
        if (id == 0) continue;
        const Target target = find_target(warp, address);
        if (!origins_.at(id).type.is_finite(
                target.read(warp, details.site, address - target.base, argument.size, lane).value))
          origins_.note_printed(id, warp.full_site(details.site));
      }
    }
  }

  NumberOrigins& origins_;
  std::vector<Shadow> warps_;
  std::unordered_map<Address, NumberId> private_memory_;
  std::shared_ptr<NumberOrigins::Page> page_;
  Address page_number_ = 0;
  std::map<std::tuple<const Op*, NumberId, bool>, NumberId> judged_;

  // Of the running warp:
  Shadow* shadow_ = nullptr;
  bool is_quiet_ = true;

  // Of the op under way:
  enum class Shortcut : uint8_t { none, nothing, single };
  Shortcut shortcut_ = Shortcut::none;
  alignas(64) std::array<std::byte, register_bytes> overwritten_;
  bool any_tainted_input_ = false;
  bool has_kept_ = false;
  std::vector<const std::byte*> inputs_;
  std::vector<KeptInput> kept_;
  std::vector<Input> operands_;
};

}  // namespace

std::unique_ptr<StepObserver> follow_numbers(Block& block) { return std::make_unique<Numbers>(block); }

}  // namespace warpgrind::cpu
