#include "race/races.h"

#include <algorithm>

#include "model/lanes.h"

namespace warpgrind::race {

Race::Distance Race::distance() const {
  if (first.block != second.block) return Distance::other_block;
  return first.thread / warp_size == second.thread / warp_size ? Distance::same_warp : Distance::same_block;
}

bool is_better_example(const Race& a, const Race& b) {
  const auto rank = [](const Race& race) {
    return std::tuple(race.is_mild() ? race.sort : Race::Sort::unordered, -static_cast<int>(race.distance()),
                      race.second.block, race.first.block);
  };
  return rank(a) < rank(b);
}

void Races::add(const Race& race) {
  const auto [low, high] = std::minmax(race.first.access->id, race.second.access->id);
  // Blocks of the device heap are told apart by their accesses alone, since each thread may have its own.
  add({low, race.is_with_lifetime() ? UINT32_MAX - static_cast<uint32_t>(race.sort) : high,
       race.object->kind == MemoryKind::heap ? 0 : race.object->base},
      race, *race.object, 1);
}

bool Races::add(const Key& key, const Race& race, const MemoryObject& object, uint64_t count) {
  RaceGroup& group = groups_[key];
  const bool is_news = group.count == 0 || (group.example.is_mild() && race.sort < group.example.sort);
  if (group.count == 0 || is_better_example(race, group.example)) {
    group.example = race;
    group.object = object;
    group.example.object = &group.object;
  }
  group.count += count;
  return is_news;
}

bool Races::absorb(Races& other) {
  bool is_news = false;
  for (const auto& [key, group] : other.groups_) is_news |= add(key, group.example, group.object, group.count);
  other.groups_.clear();
  return is_news;
}

}  // namespace warpgrind::race
