// The values of `--watch` and `--trace`. Both throw for one that they cannot read.
#pragma once

#include <string>

#include "finding/inquiry.h"

namespace warpgrind {

WatchedElement parse_watch(const std::string& text);
TracedThread parse_trace(const std::string& text);

}  // namespace warpgrind
