#include "report/profile/complete.h"

#include <algorithm>
#include <map>

#include "arch/architecture.h"
#include "report/embedded_source.h"
#include "report/profile/advice.h"

namespace warpgrind {
namespace {

constexpr uint32_t lanes = 32;

// CUDA C++ Programming Guide, "Hardware Multithreading": each of four schedulers hands out its registers by the warp.
uint32_t blocks_by_registers(uint32_t registers, uint32_t warps) {
  constexpr uint32_t schedulers = 4;
  constexpr uint32_t of_scheduler = 16384;
  constexpr uint32_t unit = 8;
  return registers == 0 ? UINT32_MAX
                        : of_scheduler / ((registers + unit - 1) / unit * unit * lanes) * schedulers / warps;
}

void add_occupancy(LaunchShape& shape, uint32_t registers, const Architecture& gpu) {
  const uint32_t warps = (shape.threads() + lanes - 1) / lanes;
  const std::array<std::pair<uint32_t, const char*>, 4> limits = {
      {{gpu.threads_per_multiprocessor / lanes / warps, "threads"},
       {gpu.blocks_per_multiprocessor, "the number of blocks"},
       {gpu.blocks_that_fit(shape.threads(), 0, shape.shared_bytes), "shared memory"},
       {blocks_by_registers(registers, warps), "registers"}}};
  const auto [blocks, limiter] = std::ranges::min(limits, {}, [](const auto& limit) { return limit.first; });
  shape.blocks_per_multiprocessor = blocks;
  shape.limiter = limiter;
  shape.occupancy_percent = 100 * blocks * warps * lanes / gpu.threads_per_multiprocessor;
  shape.idle_multiprocessors = gpu.multiprocessors - std::min<uint64_t>(gpu.multiprocessors, shape.blocks());
}

// Leaves the user's own frames, and for CUDA source in a string, the lines of the string.
void resolve_places(Profile& part, Resolver& resolver, SourceFiles& files) {
  for (CopyProfile& copy : part.copies) copy.stack = resolver.users_frames(std::move(copy.stack));
  for (KernelProfile& kernel : part.kernels) {
    for (LineProfile& line : kernel.lines) {
      Finding place{.stack = kernel.script_frames};
      place.stack.push_back({.file = line.file, .line = line.line});
      if (!kernel.script_frames.empty()) find_embedded_sources(place, files);
      line.file = display_path(place.stack.back().file);
      line.line = place.stack.back().line;
    }
  }
}

}  // namespace

Profile complete_profile(std::vector<Profile> parts, Resolver& resolver, const FindResources& find_resources) {
  Profile profile;
  SourceFiles files;
  for (Profile& part : parts) {
    resolve_places(part, resolver, files);
    profile.absorb(std::move(part));
  }
  for (KernelProfile& kernel : profile.kernels) {
    const KernelResources resources = find_resources(kernel.symbol).value_or(KernelResources());
    kernel.registers = resources.registers;
    kernel.spilled_bytes = resources.spilled_bytes;
    for (LaunchShape& shape : kernel.shapes)
      add_occupancy(shape, kernel.registers, modelled_architecture(profile.architecture));
    for (LineProfile& line : kernel.lines) {
      const std::vector<std::string>& texts = files.lines(line.file);
      if (line.line != 0 && line.line <= texts.size()) line.text = texts[line.line - 1];
    }
  }
  std::ranges::stable_sort(profile.copies, std::greater(), &CopyProfile::bytes);
  profile.advice = advise_on_speed(profile, files);
  return profile;
}

std::vector<ProfileChange> changes_between(const Profile& before, const Profile& after) {
  using Totals = std::vector<std::pair<std::string, Counts>>;
  const auto totals_of = [](const Profile& profile) {
    Totals totals;
    for (const KernelProfile& kernel : profile.kernels) {
      auto known = std::ranges::find(totals, kernel.name, &Totals::value_type::first);
      if (known == totals.end()) known = totals.emplace(known, kernel.name, Counts());
      known->second += kernel.total();
    }
    return totals;
  };
  Totals old = totals_of(before);
  Totals now = totals_of(after);
  // A kernel is often renamed as it is improved.
  if (old.size() == 1 && now.size() == 1) old[0].first = now[0].first;
  for (const auto& [name, counts] : old) {
    if (std::ranges::count(now, name, &Totals::value_type::first) == 0) now.emplace_back(name, Counts());
  }
  std::vector<ProfileChange> changes;
  for (const auto& [name, counts] : now) {
    const auto known = std::ranges::find(old, name, &Totals::value_type::first);
    const Counts earlier = known != old.end() ? known->second : Counts();
    for (const NamedCount& count : named_counts) {
      if (earlier.*count.member != counts.*count.member)
        changes.push_back({name, std::string(count.name), earlier.*count.member, counts.*count.member});
    }
  }
  return changes;
}

}  // namespace warpgrind
