// Keeps the findings of launches that were sent to a GPU and not waited for (`gpu/batch.h`), however the program ends.
//
// An end that we see coming waits for them. For any other, a thread writes their faults down soon after they happen,
// and the log counts the launches that are still out, so that such a run cannot be clean.
#pragma once

#include <cstdint>

namespace warpgrind::attach {

// Call it once NVIDIA's driver has started.
void await_launches_at_exit();
void count_unawaited_launches(uint32_t launches);
// For a process that is about to end, on a thread that was not in our code. Later launches are each waited for.
void await_last_launches();

}  // namespace warpgrind::attach
