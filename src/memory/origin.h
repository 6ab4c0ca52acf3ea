// Why a value is undefined. Registers and memory carry the id of an origin beside each undefined value.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "memory/place.h"

namespace warpgrind {

struct MemoryObject;

using OriginId = uint16_t;
// In memory: nothing has written these bytes since they were allocated. Never found in a register.
inline constexpr OriginId never_written = 0;
// The consequence of a mistake that has been reported. Poison silences findings and wins over any other origin.
inline constexpr OriginId poison = 1;

struct Origin {
  enum class Cause : uint8_t {
    reported_mistake,
    unwritten_memory,
    unset_variable,
    absent_lane,
    division_by_zero,
    copy_in_flight,  // The destination of a `cp.async` that has not been waited for.
    // Only in memory: a pointer that means something only to the thread or block that stored it.
    private_pointer,
  };

  Cause cause = Cause::reported_mistake;
  const Site* site = nullptr;         // The read, the shuffle or the division.
  const Site* computed_at = nullptr;  // The first arithmetic on the value; null while it has only been moved.
  const Site* chosen_at = nullptr;    // The first branch of the program's own at which it chose between other values.
  // The memory or variable that nothing wrote. A description only: it holds no data.
  std::shared_ptr<const MemoryObject> object;
};

// One table serves the process, from any thread. Equal origins share an id; once the ids run out, new origins get
// one that tells only the cause.
OriginId intern_origin(const Origin& origin);
const Origin& origin_of(OriginId id);
size_t origin_count();
// How many origins have lost their places for lack of ids.
uint64_t origins_without_places();
// Turns into poison, in all values that carry them, the reads of unwritten bytes of `object` that a reported race
// explains: those that are newer than a count of `since`, and whose place `follows` picks. Gives whether there was one.
bool excuse_unwritten_reads(const MemoryObject& object, size_t since, const std::function<bool(const Site&)>& follows);
inline bool is_poison(OriginId id) { return origin_of(id).cause == Origin::Cause::reported_mistake; }
// The origin of a result that `site` computes from a value of origin `id`.
OriginId computed_from(OriginId id, const Site* site);
// The origin of what a value of origin `id` chose at the branch `site`.
OriginId chosen_by(OriginId id, const Site* site);
// True where the value is a wrong result rather than bytes that were merely moved about. False for poison.
bool is_wrong_result(OriginId id);

}  // namespace warpgrind
