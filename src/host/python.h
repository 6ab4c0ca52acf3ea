// The Python interpreter that this library may find itself in. Its C API is looked up by name, so any version will do.
#pragma once

#include <cstdint>
#include <span>

#include "memory/place.h"

namespace warpgrind::host::python {

struct Object;

// False for a program that was built for checking, even if it holds an interpreter.
bool is_host();
// False from `stop` on, which is for when the interpreter begins to shut down.
bool is_running();
void stop();

// Whether this address lies in a library that holds a framework's own kernels.
bool is_frameworks_own(const void* address);

// Takes the interpreter's lock.
HostStack stack();
// Empty unless this thread has that lock already.
HostStack stack_if_at_hand();

// These need the lock. A call gives null where it has raised an exception.
Object* call(Object* function, std::span<const intptr_t, 9> arguments);
// Both give up the reference.
intptr_t take_integer(Object* number);
double take_float(Object* number);

}  // namespace warpgrind::host::python
