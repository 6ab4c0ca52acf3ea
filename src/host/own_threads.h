// Tells the threads that this library starts from the program's.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

namespace warpgrind::host {

// For a thread of ours to call when it starts, and when it ends.
void note_own_thread(bool is_alive);

// A picture of the program's threads other than `waiting`, if only another thread can wake each of them. One that is
// after `own_lock` is about to act. Two equal pictures prove that none of them ran in between.
std::optional<std::string> picture_if_all_blocked(const std::multiset<pid_t>& waiting, const void* own_lock);

}  // namespace warpgrind::host
