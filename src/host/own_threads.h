// Tells the threads that this library starts from the program's.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

namespace warpgrind::runtime {

// As `pthread_create`. Signals meant for the program stay off the thread.
int start_own_thread(pthread_t* name, const pthread_attr_t* attributes, void* (*function)(void*), void* argument);

// A picture of the program's threads other than `waiting`, if only another thread can wake each of them. One that is
// after `own_lock` is about to act. Two equal pictures prove that none of them ran in between.
std::optional<std::string> picture_if_all_blocked(const std::multiset<pid_t>& waiting, const void* own_lock);

}  // namespace warpgrind::runtime
