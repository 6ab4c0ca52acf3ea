// What is seen to order the program's threads: starting, joining, locks, condition variables, semaphores and OpenMP.
// All of this is safe to call from any thread, and none of it waits for the program.
#pragma once

#include <pthread.h>

#include "model/work.h"

namespace warpgrind::host {

struct Thread;

// Counts one more piece of work, or a wait, for the calling thread.
Issuer issue_work();
Issuer this_issuer();

// What the calling thread has done so far comes before whatever follows a later `acquire` of the same object.
void release(const void* object);
void acquire(const void* object);
// For an order whose other end is inlined, as with futures and static variables: every thread learns of it.
void release_to_all();

// The creator calls the first two, and the new thread the third.
Thread* prepare_thread();
void name_thread(Thread* thread, pthread_t name);
void become(Thread* thread);
// Look the thread up before it is joined, since its name is free afterwards. Null for an unknown one.
Thread* thread_named(pthread_t name);
void on_joined(Thread* thread);

// A thread that a library started can be followed while it runs a known piece of the program. Gives the old setting.
bool follow_this_thread(bool follows);
// From here on, no order between threads is taken as known.
void stop_following_threads();
// For a host function in a stream, which comes after what its issuer knew.
void learn_from(const Issuer& issuer);

void note_sleep(bool has_slept = true);
// Whether the calling thread has slept since it last asked for work.
bool has_slept();

}  // namespace warpgrind::host
