#pragma once

#include <optional>

#include "api/driver/serve.h"

namespace warpgrind::driver {

// The same copy in the runtime's terms, which count an array's columns in elements.
cudaMemcpy3DParms copy_with_array(const CUDA_MEMCPY3D& given);

}  // namespace warpgrind::driver
