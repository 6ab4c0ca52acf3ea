// The step observers behind `--watch`, `--why`, `--trace` and `--nans`. Each writes into the launch's `Inquiry`.
#pragma once

#include <memory>
#include <vector>

#include "cpu/machine/block.h"
#include "cpu/machine/step_observer.h"
#include "model/inquiry.h"

namespace warpgrind::cpu {

std::vector<std::unique_ptr<StepObserver>> make_probes(Block& block);

class Probe : public StepObserver {
 public:
  explicit Probe(Block& block) : block_(block), inquiry_(*block.launch().launch.inquiry) {}

 protected:
  Deed deed(Action action, const Site* site, const Warp& warp, uint32_t lane);
  // The same with the place and type of the `index`th value that an access moves at `address`. Null where that is not
  // inside an object.
  std::optional<Deed> access(Action action, const Op* op, Warp& warp, uint32_t lane, Address address, uint32_t index);
  const std::shared_ptr<const Work>& work();

  Block& block_;
  Inquiry& inquiry_;

 private:
  std::shared_ptr<const Work> work_;
  std::shared_ptr<const MemoryObject> described_;  // The object of the last access.
};

// What the instruction says of the values that it moves.
ElementType type_moved_by(const OpDetails& access);
inline bool is_access(const OpDetails& details) { return details.memory.access.site != nullptr; }
inline bool is_atomic_update(const OpDetails& details) {
  return is_access(details) && details.memory.access.action == AccessSite::Action::update &&
         details.result_count == 1 && details.input_count > 2;
}
inline bool is_shuffle(const OpDetails& details) { return std::string_view(details.name).starts_with("shfl"); }

// Remembers what each warp has lately executed, so that a value can be followed back to its loads.
class History final : public Probe {
 public:
  explicit History(Block& block) : Probe(block), warps_(block.warps().size()) {}

  void begin_block() override;
  void before(const Op* op, Warp& warp) override;
  void after(const Op* op, Warp& warp) override;
  // For the op that the warp is executing: the loads and shuffles behind these inputs, oldest first.
  void find_sources(Warp& warp, uint32_t lane, std::span<const Slot> inputs, ElementLog::Writes& writes);

 private:
  static constexpr size_t most_ops = 4096;
  static constexpr size_t most_bytes = 64 << 10;
  static constexpr size_t largest_payload = 1024;

  struct Entry {
    const Op* op;
    const Activation* activation;
    LaneMask lanes;
    uint32_t payload;  // Where the operands of an access start, in bytes since the block began.
  };
  struct Ring {
    Pages entries{most_ops * sizeof(Entry)};
    Pages bytes{most_bytes + largest_payload};
    uint64_t count = 0;
    uint32_t written = 0;
    std::byte* results = nullptr;  // Where those of the op under way go, if they are kept.
  };
  class Search;

  std::vector<Ring> warps_;
};

std::unique_ptr<StepObserver> watch_elements(Block& block, History* history);
std::unique_ptr<StepObserver> trace_threads(Block& block);
std::unique_ptr<StepObserver> follow_numbers(Block& block);

}  // namespace warpgrind::cpu
