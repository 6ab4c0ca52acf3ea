#include "cpu/probes/probes.h"

#include "ptx/spelling.h"

namespace warpgrind::cpu {

std::vector<std::unique_ptr<StepObserver>> make_probes(Block& block) {
  const Questions& questions = block.launch().launch.inquiry->questions;
  std::vector<std::unique_ptr<StepObserver>> probes;
  History* history = nullptr;
  if (questions.why) history = static_cast<History*>(probes.emplace_back(std::make_unique<History>(block)).get());
  if (!questions.watches.empty()) probes.push_back(watch_elements(block, history));
  if (!questions.traces.empty()) probes.push_back(trace_threads(block));
  if (questions.nans) probes.push_back(follow_numbers(block));
  return probes;
}

ElementType type_moved_by(const OpDetails& access) {
  const ptx::Spelling spelling(access.name);
  const uint32_t width = access.memory.access.value_width;
  const ElementType type = spelling.types().empty() ? ElementType() : ptx::element_type_of(spelling.types().back());
  return type.size == width ? type : ElementType{.size = width};
}

const std::shared_ptr<const Work>& Probe::work() {
  if (!work_) work_ = std::make_shared<const Work>(Work{.launch = block_.launch().launch});
  return work_;
}

Deed Probe::deed(Action action, const Site* site, const Warp& warp, uint32_t lane) {
  return {action, warp.full_site(site), work(), block_.index(), (warp.index() * warp_size) + lane};
}

std::optional<Deed> Probe::access(Action action, const Op* op, Warp& warp, uint32_t lane, Address address,
                                  uint32_t index) {
  const OpDetails& details = *op->details;
  const Target target = find_target(warp, address);
  if (find_problem(target, address, details.memory)) return std::nullopt;
  const MemoryObject& object = *target.object;
  if (!described_ || described_->base != object.base || described_->source.name != object.source.name)
    described_ = std::make_shared<const MemoryObject>(object);
  Deed made = deed(action, details.site, warp, lane);
  made.object = described_;
  made.offset = address - target.base + (uint64_t{index} * details.memory.access.value_width);
  made.type = object.element().part(details.memory.access.value_width, type_moved_by(details));
  return made;
}

}  // namespace warpgrind::cpu
