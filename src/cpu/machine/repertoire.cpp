#include "cpu/machine/repertoire.h"

#include <algorithm>
#include <bit>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {

const Script* Repertoire::choose(Block& block) {
  const auto fitting =
      std::ranges::find_if(scripts_, [&](const auto& script) { return script->rehearsal.play(block); });
  if (fitting == scripts_.end()) return nullptr;
  std::rotate(scripts_.begin(), fitting, fitting + 1);
  return scripts_.front().get();
}

// A recording costs as much as a few blocks, so ever fewer are made, and none near the end of the grid.
std::unique_ptr<StepObserver> Repertoire::begin_recording(Block& block) {
  constexpr uint64_t blocks_that_repay = 48;
  const LaunchState& launch = block.launch();
  const uint64_t blocks_left = launch.launch.grid.count() - block.index();
  const bool is_due = std::has_single_bit(++interpreted_) && interpreted_ > 1 &&
                      blocks_left >= blocks_that_repay * std::bit_width(interpreted_ / 2);
  if ((!is_due && !launch.options.hurries_shortcuts) || !may_be_recorded(block)) return nullptr;
  return make_recorder(block, recording_.emplace());
}

void Repertoire::end_recording(Block& block, bool is_faultless) {
  std::optional<Recording> recording = std::exchange(recording_, std::nullopt);
  if (!recording || !is_faultless || !recording->is_repeatable) return;
  if (auto script = make_script(std::move(*recording), block)) scripts_.insert(scripts_.begin(), std::move(script));
}

}  // namespace warpgrind::cpu
