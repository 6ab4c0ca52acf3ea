#include "gpu/kernel.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "gpu/driver.h"
#include "gpu/module.h"

namespace warpgrind::gpu {
namespace {

// CUDA Programming Guide, "Hardware Multithreading". No kernel needs fewer than 32 to fill a multiprocessor.
constexpr uint32_t register_unit = 8;
constexpr uint32_t fewest_registers = 32;
// Measured: about so many are only the slow copies'. Large kernels take too long to compile for this to be tried.
constexpr uint32_t dispensable_registers = 16;
constexpr uint32_t most_registers_to_trim = 80;

// A multiprocessor's registers are split between its four schedulers.
uint32_t registers_to_fit(uint32_t threads, uint64_t blocks) {
  constexpr uint64_t schedulers = 4;
  constexpr uint64_t registers_of_scheduler = 16384;
  const uint64_t warps = ((((threads + warp_size - 1) / warp_size) * blocks) + schedulers - 1) / schedulers;
  return std::max<uint64_t>(fewest_registers,
                            registers_of_scheduler / (warps * warp_size) / register_unit * register_unit);
}

// PTX ISA, "Performance-Tuning Directives".
std::string tuning_for(const ptx::Function& function, uint32_t most_registers) {
  if (most_registers != 0) return fmt::format(".maxnreg {}", most_registers);
  const auto& threads = function.required_threads ? function.required_threads : function.max_threads;
  if (!threads) return {};
  const std::string text = fmt::format(".maxntid {}", fmt::join(*threads, ", "));
  return function.min_blocks == 0 ? text : fmt::format("{}\n.minnctapersm {}", text, function.min_blocks);
}

// PTX ISA, "Cluster Dimension Directives".
std::string cluster_directives(const ptx::Function& function) {
  if (function.required_cluster)
    return fmt::format("\n.reqnctapercluster {}", fmt::join(*function.required_cluster, ", "));
  return function.max_cluster != 0 ? fmt::format("\n.maxclusterrank {}", function.max_cluster) : "";
}

CUfunction compile(const std::string& text, const std::string& name) {
  std::array<char, 1024> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array values{static_cast<void*>(log.data()), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule module = nullptr;
  const CUresult result =
      WARPGRIND_TRY_DRIVER(cuModuleLoadDataEx, &module, text.c_str(), options.size(), options.data(), values.data());
  if (result != CUDA_SUCCESS) {
    const std::string_view said = log.data();
    throw CompileError(said.empty() ? driver::describe(result) : std::string(said.substr(0, said.find('\n'))));
  }
  CUfunction function = nullptr;
  WARPGRIND_DRIVER(cuModuleGetFunction, &function, module, name.c_str());
  return function;
}

}  // namespace

const Instrumented& GpuKernel::code() const {
  if (!code_ || wishes_.takes_samples != module.wants_samples()) {
    wishes_.takes_samples = module.wants_samples();
    code_ = instrument(module.surroundings, index_, wishes_);
    variants_.clear();
  }
  return *code_;
}

void GpuKernel::make_room(const Architecture& gpu, uint32_t dynamic_shared_bytes, uint64_t blocks) const {
  // What the driver reserves for a block, and then the unit in which it allocates.
  constexpr uint32_t overhead = 1024 + 128;
  if (code().margin_bytes == 0) return;
  const uint64_t bytes = static_shared_bytes + code().margin_bytes + dynamic_shared_bytes;
  if (bytes <= gpu.shared_per_block_opted_in && blocks * (bytes + overhead) <= gpu.shared_per_multiprocessor) return;
  wishes_.may_have_margins = false;
  code_.reset();
}

const GpuKernel::Variant& GpuKernel::variant(uint32_t most_registers, Block block) const {
  const Instrumented& instrumented = code();
  Variant& found = variants_[most_registers];
  if (found.function == nullptr) {
    const ptx::Function& source = module.source().functions[index_];
    found.function =
        compile(instrumented.text(tuning_for(source, most_registers) + cluster_directives(source)), source.name);
    found.registers = driver::attribute_of(found.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    found.local_bytes = driver::attribute_of(found.function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  }
  driver::allow_dynamic_shared(found.function, block.dynamic_shared_bytes, found.dynamic_shared_bytes);
  return found;
}

CUfunction GpuKernel::function_for(Block block, uint64_t count, bool needs_all) const {
  const Variant& plain = variant(0, block);
  const uint32_t needed = registers_to_fit(block.threads, needs_all ? count : 1);
  if (plain.registers > needed) return variant(needed, block).function;
  if (plain.registers > most_registers_to_trim) return plain.function;

  const uint32_t hoped = (plain.registers - std::min(plain.registers, dispensable_registers) + register_unit - 1) /
                         register_unit * register_unit;
  for (uint32_t most = std::max(hoped, registers_to_fit(block.threads, count)); most < plain.registers;
       most += register_unit) {
    const Variant& trimmed = variant(most, block);
    if (trimmed.local_bytes <= plain.local_bytes) return trimmed.function;
  }
  return plain.function;
}

}  // namespace warpgrind::gpu
