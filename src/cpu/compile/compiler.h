#pragma once

#include <memory>

#include "cpu/base/options.h"
#include "cpu/lower/lowering.h"

namespace warpgrind::cpu {

// An instruction that is not modelled does not fail here: it is reported when a thread reaches it.
std::unique_ptr<Program> compile(const LinkedModule& module, const Kernel& kernel, const Options& options,
                                 std::span<const Kernel* const> family = {});

}  // namespace warpgrind::cpu
