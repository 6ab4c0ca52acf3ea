// Takes the place of NVIDIA's shared runtime. The functions are those of the library that it links.
extern "C" void warpgrind_meets_runtime(int major_version);

namespace {

[[gnu::constructor]] void announce_version() { warpgrind_meets_runtime(WARPGRIND_CUDA_MAJOR); }

}  // namespace
