// The device functions that instrumented code calls. All their parameters and results have 64 bits.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "gpu/instrument/private_objects.h"

namespace warpgrind::gpu {

// check(context, locals, address, bytes, tag) -> whether the access may go ahead
// refuse(context, tag, offset, size, number), for an access that does not fit a shared or local object; the size is 0
// if it is misaligned record(context, tag, value) send_text(context, site, address) send_print(context, site, format,
// arguments, bytes) send_assertion(context, site, condition, file, line, function)
std::string common_routines(bool has_clusters, PrivateObjects& objects);
// allocate(context, place, size) -> address
// release(context, place, address, site)
std::string heap_routines();

// PTX that calls one of them. `result` may be empty.
std::string call_routine(std::string_view result, std::string_view name,
                         std::initializer_list<std::string_view> arguments);
// PTX that gives the 32-bit register `index` the place in the table where the search for `address` starts.
std::string hash_address(std::string_view index, std::string_view address);

}  // namespace warpgrind::gpu
