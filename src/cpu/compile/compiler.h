#pragma once

#include <memory>

#include "cpu/module.h"

namespace warpgrind::cpu {

// An instruction that is not modelled does not fail here: it is reported when a thread reaches it.
std::unique_ptr<Program> compile(Module& module, const CpuKernel& kernel, const Options& options);

}  // namespace warpgrind::cpu
