// A kernel on the GPU, instrumented and compiled when it is first needed.
//
// The checks need registers, mostly in their slow copies. Where that keeps blocks of a launch off a multiprocessor, the
// kernel is compiled again with fewer: at any price if the launch would otherwise fail, and else if nothing spills.
#pragma once

#include <cuda.h>

#include <map>
#include <optional>
#include <stdexcept>

#include "gpu/instrument/instrument.h"
#include "model/launch.h"

namespace warpgrind::gpu {

class Module;

// The driver's compiler refuses a kernel.
class CompileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class GpuKernel : public Kernel {
 public:
  struct Block {
    uint32_t threads = 1;
    uint32_t dynamic_shared_bytes = 0;
  };

  GpuKernel(Kernel description, Module& module, uint32_t index)
      : Kernel(std::move(description)), module(module), index_(index) {}

  const Instrumented& code() const;
  // Gives up the margins between its shared variables if so many blocks would not fit a multiprocessor with them.
  void make_room(const Architecture& gpu, uint32_t dynamic_shared_bytes, uint64_t blocks) const;
  // For a launch with `count` such blocks for each multiprocessor. With `needs_all`, they must be resident together.
  CUfunction function_for(Block block, uint64_t count = 1, bool needs_all = false) const;
  // With the checks, so more than the program's own build needs.
  uint32_t registers(Block block) const { return variant(0, block).registers; }

  Module& module;

 private:
  struct Variant {
    CUfunction function = nullptr;
    uint32_t registers = 0;
    uint32_t local_bytes = 0;
    uint32_t dynamic_shared_bytes = 0;  // That it has been allowed.
  };
  // `most_registers` is 0 for the bounds that the program gave.
  const Variant& variant(uint32_t most_registers, Block block) const;

  uint32_t index_;
  mutable Wishes wishes_;
  mutable std::optional<Instrumented> code_;
  mutable std::map<uint32_t, Variant> variants_;
};

}  // namespace warpgrind::gpu
