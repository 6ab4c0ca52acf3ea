// Runs cases on a GPU and brings the recording up to date. It also says where our results differ from the GPU's.
//
//   isa_record RECORDING [PREFIX...]
//
// Records the cases that the file lacks, and those whose name starts with a prefix; '' stands for all.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <stdexcept>

#include "cases.h"
#include "gpu/driver.h"
#include "recording.h"

namespace warpgrind::isa_tests {
namespace {

// Gives the GPU's name.
std::string open_gpu() {
  const CUdevice device = gpu::driver::open();
  std::array<char, 256> name{};
  WARPGRIND_DRIVER(cuDeviceGetName, name.data(), name.size(), device);
  return name.data();
}

Values run_on_gpu(const Case& test, const Values& inputs) {
  Values results(test.semantics->results.size() * sample_count);
  const size_t input_bytes = std::span(inputs).size_bytes();
  const size_t result_bytes = std::span(results).size_bytes();
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUdeviceptr from = 0;
  WARPGRIND_DRIVER(cuModuleLoadData, &module, kernel_of(test).c_str());
  WARPGRIND_DRIVER(cuModuleGetFunction, &kernel, module, "test");
  WARPGRIND_DRIVER(cuMemAlloc, &from, input_bytes + result_bytes);
  CUdeviceptr to = from + input_bytes;
  std::array<void*, 2> parameters{&from, &to};
  WARPGRIND_DRIVER(cuMemcpyHtoD, from, inputs.data(), input_bytes);
  WARPGRIND_DRIVER(cuMemsetD8, to, 0, result_bytes);
  WARPGRIND_DRIVER(cuLaunchKernel, kernel, 1, 1, 1, sample_count, 1, 1, 0, nullptr, parameters.data(), nullptr);
  WARPGRIND_DRIVER(cuMemcpyDtoH, results.data(), to, result_bytes);
  WARPGRIND_DRIVER(cuMemFree, from);
  WARPGRIND_DRIVER(cuModuleUnload, module);
  return results;
}

void show_first_difference(const Case& test, const Values& inputs, const Values& gpu, const Values& ours) {
  const auto at = static_cast<size_t>(std::ranges::mismatch(gpu, ours).in1 - gpu.begin());
  Values operands;
  for (size_t i = at % sample_count; i < inputs.size(); i += sample_count) operands.push_back(inputs[i]);
  fmt::print("{} of {:x} gives {:x}, and {:x} on the GPU\n", test.name, fmt::join(operands, ", "), ours[at], gpu[at]);
}

int record(const char* path, std::span<char*> prefixes) {
  Recording recording = read_recording(path);
  std::string text = fmt::format("{}, recorded on {}\n", recording_header, open_gpu());
  size_t recorded = 0;
  size_t different = 0;
  for (const Case& test : all_cases()) {
    std::string& summary = recording[test.name];
    if (summary.empty() || std::ranges::any_of(prefixes, [&](char* prefix) { return test.name.starts_with(prefix); })) {
      const Values inputs = inputs_of(test);
      const Values gpu = run_on_gpu(test, inputs);
      const Values ours = run_on_cpu(test, inputs, cpu::best_simd_level());
      summary = summarise(test, inputs, gpu);
      ++recorded;
      if (compare(test, inputs, ours, summary)) {
        show_first_difference(test, inputs, gpu, ours);
        ++different;
      }
    }
    text += fmt::format("{}\t{}\n", test.name, summary);
  }
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error(fmt::format("cannot write {}", path));
  fmt::print("recorded {} cases; our results differ in {}\n", recorded, different);
  return different == 0 ? 0 : 1;
}

}  // namespace
}  // namespace warpgrind::isa_tests

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: isa_record RECORDING [PREFIX...]");
  return warpgrind::isa_tests::record(argv[1], std::span(argv + 2, argv + argc));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
