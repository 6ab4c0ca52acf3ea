#include "gpu/machine_code.h"

#include "gpu/driver.h"
#include "ptx/source_name.h"

namespace warpgrind::gpu {

MachineKernel::MachineKernel(CUfunction function, std::string_view symbol) : function_(function) {
  const auto attribute = [&](CUfunction_attribute which) { return driver::attribute_of(function, which); };
  this->symbol = symbol;
  name = ptx::function_source_name(symbol);
  static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  machine_code = {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION),
                  attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION)};
  // Trying the next index is the way to count them.
  for (size_t offset = 0, size = 0;
       WARPGRIND_TRY_DRIVER(cuFuncGetParamInfo, function, parameters.size(), &offset, &size) == CUDA_SUCCESS;) {
    parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
    parameter_bytes = offset + size;
  }
}

CUfunction MachineKernel::function_for(uint32_t dynamic_shared_bytes) const {
  driver::allow_dynamic_shared(function_, dynamic_shared_bytes, dynamic_shared_bytes_);
  return function_;
}

std::shared_ptr<MachineModule> MachineModule::load(const void* container) {
  auto loaded = std::make_shared<MachineModule>();
  return WARPGRIND_TRY_DRIVER(cuModuleLoadData, &loaded->module_, container) == CUDA_SUCCESS ? loaded : nullptr;
}

std::shared_ptr<const Kernel> MachineModule::kernel(std::string_view name) {
  CUfunction function = nullptr;
  if (WARPGRIND_TRY_DRIVER(cuModuleGetFunction, &function, module_, std::string(name).c_str()) != CUDA_SUCCESS)
    return nullptr;
  return {shared_from_this(), &kernels_.try_emplace(function, function, name).first->second};
}

}  // namespace warpgrind::gpu
