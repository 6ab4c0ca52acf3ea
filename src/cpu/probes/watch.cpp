// Writes down the stores and atomics that reach a watched element.
#include <algorithm>

#include "cpu/base/addresses.h"
#include "cpu/machine/lane_access.h"
#include "cpu/probes/probes.h"

namespace warpgrind::cpu {
namespace {

class Watch final : public Probe {
 public:
  Watch(Block& block, History* history) : Probe(block), history_(history) {}

  bool needs_only_writes() const override { return true; }

  void before(const Op* op, Warp& warp) override {
    const OpDetails& details = *op->details;
    if (!details.is_plain_access && !is_atomic_update(details)) return;
    const Address first = address_in_lane(op, warp, first_lane(warp.active));
    if (addresses::is_local(first) || all_miss(op, warp, aim_at(first, details, warp))) return;
    for (const uint32_t lane : EachLane(warp.active)) {
      const Address address = address_in_lane(op, warp, lane);
      for (const Element& element : aim_at(address, details, warp).elements) {
        if (address < element.begin + element.type.size && element.begin < address + details.memory.access.width)
          hits_.push_back({lane, address, element});
      }
    }
    if (hits_.empty()) return;
    // Held until the op is over, so that the log has the order in which memory changed.
    lock_ = std::unique_lock(inquiry_.mutex);
    for (size_t i = 0; history_ != nullptr && i < hits_.size(); ++i) {
      const auto is_same = [&](const Hit& later) { return later.element.log == hits_[i].element.log; };
      if (std::ranges::none_of(std::span(hits_).subspan(i + 1), is_same)) find_sources(hits_[i], details, warp);
    }
  }

  void after(const Op* op, Warp& warp) override {
    if (hits_.empty()) return;
    for (size_t i = 0; i < hits_.size(); ++i)
      op->details->is_plain_access ? note_store(op, warp, hits_[i]) : note_update(op, warp, i);
    hits_.clear();
    lock_.unlock();
  }

 private:
  struct Element {
    Address begin = 0;
    ElementType type;
    ElementLog* log = nullptr;

    ElementLog::Writes& writes() const { return log->writes[type.size]; }
  };
  struct Aim {
    Address base = 0;
    uint64_t size = 0;
    std::vector<Element> elements;
  };
  struct Hit {
    uint32_t lane = 0;
    Address address = 0;
    Element element;
  };

  const Aim& aim_at(Address address, const OpDetails& details, Warp& warp) {
    constexpr size_t remembered = 16;
    for (const Aim& aim : aims_) {
      if (address - aim.base < aim.size) return aim;
    }
    const Target target = find_target(warp, address);
    if (target.object == nullptr || target.locals != nullptr || address - target.base >= target.object->size)
      return nothing_;
    if (aims_.size() == remembered) aims_.clear();
    Aim& aim = aims_.emplace_back(Aim{target.base, target.object->size});
    if (target.object->source.name.empty() && target.object->allocated_at.empty()) return aim;
    ElementType seen = type_moved_by(details);
    if (details.memory.access.element_size > details.memory.access.width)
      seen = {.size = details.memory.access.element_size};
    const std::lock_guard lock(inquiry_.mutex);
    std::vector<ElementLog>& logs = inquiry_.logs_of(*target.object, seen);
    for (size_t i = 0; i < logs.size(); ++i) {
      if (const auto offset = offset_of(inquiry_.questions.watches[i], *target.object, logs[i].type.size))
        aim.elements.push_back({target.base + *offset, logs[i].type, &logs[i]});
    }
    return aim;
  }

  // Nearly every store ends here.
  static bool all_miss(const Op* op, const Warp& warp, const Aim& aim) {
    constexpr uint64_t widest_access = 16;
    const OpDetails& details = *op->details;
    const auto* bases = warp.input<uint64_t>(details.input(0));
    const auto* indices = warp.input<uint32_t>(details.input(1));
    const uint64_t extension = details.memory.signed_index ? uint64_t{1} << 31 : 0;
    const uint32_t scale = details.memory.scale;
    Address lowest = ~Address{0};
    Address highest = 0;
    for (const uint32_t lane : EachLane(warp.active)) {
      const Address address = bases[lane] + (((indices[lane] ^ extension) - extension) * scale);
      lowest = std::min(lowest, address);
      highest = std::max(highest, address);
    }
    lowest += op->immediate;
    highest += op->immediate;
    return lowest - aim.base < aim.size && highest - aim.base < aim.size &&
           std::ranges::none_of(
               aim.elements,
               [&](const Element& element) {
                 return lowest < element.begin + element.type.size && element.begin < highest + widest_access;
               });
  }

  static bool overlaps(const Hit& hit, uint32_t index, uint32_t width) {
    const Address begin = hit.address + (uint64_t{index} * width);
    return begin < hit.element.begin + hit.element.type.size && hit.element.begin < begin + width;
  }

  void find_sources(const Hit& hit, const OpDetails& details, Warp& warp) {
    std::vector<Slot> inputs;
    for (uint32_t i = 0; i + 2 < details.input_count; ++i) {
      if (!details.is_plain_access || overlaps(hit, i, details.memory.access.value_width))
        inputs.push_back(details.input(2 + i));
    }
    history_->find_sources(warp, hit.lane, inputs, hit.element.writes());
  }

  void note(Action action, const Op* op, Warp& warp, const Hit& hit, uint32_t index, Datum datum) {
    std::optional<Deed> made = access(action, op, warp, hit.lane, hit.address, index);
    if (!made) return;
    const uint32_t width = op->details->memory.access.value_width;
    const Element& element = hit.element;
    // One value may hold several elements.
    const uint64_t skipped = element.type.size < width ? element.begin - hit.address - (uint64_t{index} * width) : 0;
    if (element.type.size < width) made->type = element.type;
    made->offset += skipped;
    made->bits = datum.value >> (8 * (skipped % sizeof(uint64_t)));
    made->is_unset = static_cast<bool>(datum.unset);
    element.writes().deeds.add(std::move(*made), ElementLog::kept_at_each_end);
  }

  void note_store(const Op* op, Warp& warp, const Hit& hit) {
    const OpDetails& details = *op->details;
    for (uint32_t i = 0; i < details.memory.value_count(); ++i) {
      if (overlaps(hit, i, details.memory.access.value_width))
        note(Action::write, op, warp, hit, i, warp.read(details.operand(2 + i), hit.lane));
    }
  }

  // Lanes take their turns in order, so each leaves what the next one finds.
  void note_update(const Op* op, Warp& warp, size_t at) {
    const Hit& hit = hits_[at];
    const Target target = find_target(warp, hit.address);
    if (find_problem(target, hit.address, op->details->memory)) return;
    const auto later = std::span(hits_).subspan(at + 1);
    const auto next = std::ranges::find_if(
        later, [&](const Hit& other) { return other.lane > hit.lane && other.address == hit.address; });
    const uint32_t word = op->details->memory.enclosing_word;
    Datum datum = target.read(warp, op->details->site, hit.address - target.base,
                              op->details->memory.access.value_width, hit.lane);
    if (next != later.end())
      datum.value = warp.read(op->details->operand(0), next->lane).value >> (word != 0 ? 8 * (hit.address % word) : 0);
    note(Action::update, op, warp, hit, 0, datum);
  }

  History* history_;
  std::vector<Aim> aims_;
  const Aim nothing_;
  std::vector<Hit> hits_;
  std::unique_lock<std::recursive_mutex> lock_;
};

}  // namespace

std::unique_ptr<StepObserver> watch_elements(Block& block, History* history) {
  return std::make_unique<Watch>(block, history);
}

}  // namespace warpgrind::cpu
