#include "cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/isa/syntax.h"

namespace warpgrind::isa_tests {
namespace {

// Selectors for the video instructions, with the count of inputs that they need.
struct Selectors {
  std::string_view operands;
  size_t inputs;
};

std::vector<Selectors> selectors_for(std::string_view spelling) {
  const std::string_view opcode = cpu::isa::opcode_of(spelling);
  const auto has = [&](std::string_view word) { return spelling.find(word) != std::string_view::npos; };
  if (opcode.ends_with('2')) return {{"d.h1,a.h03,b.h21,c", 3}};
  if (opcode.ends_with('4')) return {{"d.b310,a.b7250,b.b1643,c", 3}};
  if (opcode == "vmad" && has(".po")) return {{"d,a.b1,b.h1,c", 3}};
  if (opcode == "vmad") return {{"d,-a.h0,b.b3,c", 3}, {"d,a,b.h1,-c", 3}};
  if (has(".add")) return {{"d,a.h1,b.b2,c", 3}};
  return {{"d,a.b3,b.h0", 2}, {"d.h1,a,b.b1,c", 3}, {"d.b2,a.b0,b,c", 3}};
}

// See cpu/isa/video_forms.cpp. The unit tests hold the manual's results for such forms.
bool gpu_departs_from_manual(std::string_view spelling) {
  const std::string_view opcode = cpu::isa::opcode_of(spelling);
  if (opcode.ends_with('2') || opcode.ends_with('4')) return false;
  return std::ranges::any_of(std::array{".sat", ".min", ".max", ".shr"},
                             [&](const char* word) { return spelling.find(word) != std::string_view::npos; });
}

void add_video_cases(const cpu::Semantics& plain, std::vector<const cpu::Semantics*>& all) {
  if (gpu_departs_from_manual(plain.spelling)) return;
  bool is_valid_plain = true;
  for (const Selectors& selectors : selectors_for(plain.spelling)) {
    if (selectors.inputs != plain.inputs.size()) continue;
    all.push_back(cpu::find_semantics(fmt::format("{} {}", plain.spelling, selectors.operands), 1, selectors.inputs));
    // A third input with no second operation is there to be merged into, which takes a selector.
    if (selectors.operands.starts_with("d.b2")) is_valid_plain = false;
  }
  if (is_valid_plain) all.push_back(&plain);
}

size_t lane_size(ptx::Type type) { return ptx::size_of(type) == 8 ? 8 : 4; }

}  // namespace

uint64_t register_mask(ptx::Type type) { return ~uint64_t{0} >> (64 - (8 * std::max(ptx::size_of(type), 2U))); }

std::vector<Case> all_cases() {
  std::vector<const cpu::Semantics*> all;
  for (const cpu::Semantics* semantics : cpu::all_semantics()) {
    if (semantics->spelling.starts_with('v')) {
      add_video_cases(*semantics, all);
    } else {
      all.push_back(semantics);
    }
  }
  std::vector<Case> cases;
  for (const cpu::Semantics* semantics : all) {
    const std::string name =
        fmt::format("{} {}:{}", semantics->spelling, semantics->results.size(), semantics->inputs.size());
    if (semantics->spelling.starts_with("lop3")) {
      for (const uint32_t table : {0xCA, 0x96, 0x1B})
        cases.push_back({fmt::format("{}={}", name, table), semantics, table});
    } else {
      cases.push_back({name, semantics});
    }
  }
  return cases;
}

Values run_on_cpu(const Case& test, const Values& inputs, cpu::SimdLevel level, LaneMask active) {
  constexpr size_t register_size = warp_size * sizeof(uint64_t);
  constexpr size_t most_operands = 32;
  const cpu::Semantics& semantics = *test.semantics;
  const size_t result_count = semantics.results.size();
  alignas(64) std::array<std::byte, most_operands * register_size> frame;
  std::array<cpu::Slot, most_operands> slots{};
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = static_cast<cpu::Slot>(i * register_size);
  cpu::Op op{
      .run = semantics.run[static_cast<size_t>(level)], .immediate = semantics.immediate, .all_slots = slots.data()};
  std::copy_n(slots.begin(), op.slots.size(), op.slots.begin());
  cpu::Registers registers{.frame = frame.data(), .active = active};

  Values results(result_count * sample_count);
  for (uint32_t first = 0; first < sample_count; first += warp_size) {
    std::memset(frame.data(), static_cast<uint8_t>(untouched), result_count * register_size);
    for (size_t i = 0; i < semantics.inputs.size(); ++i) {
      const uint64_t* values = &inputs[(i * sample_count) + first];
      if (lane_size(semantics.inputs[i]) == 8) {
        std::copy_n(values, warp_size, registers.result<uint64_t>(slots[result_count + i]));
      } else {
        std::copy_n(values, warp_size, registers.result<uint32_t>(slots[result_count + i]));
      }
    }
    op.run(&op, registers);
    for (size_t i = 0; i < result_count; ++i) {
      const bool wide = lane_size(semantics.results[i]) == 8;
      const uint64_t mask = register_mask(semantics.results[i]);
      for (uint32_t lane = 0; lane < warp_size; ++lane) {
        results[(i * sample_count) + first + lane] =
            mask & (wide ? registers.input<uint64_t>(slots[i])[lane] : registers.input<uint32_t>(slots[i])[lane]);
      }
    }
  }
  return results;
}

}  // namespace warpgrind::isa_tests
