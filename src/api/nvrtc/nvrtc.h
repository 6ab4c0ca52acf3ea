#pragma once

namespace warpgrind::nvrtc {

// The handle of NVIDIA's own library. Ends the process where there is none.
void* nvidias_library();

}  // namespace warpgrind::nvrtc
