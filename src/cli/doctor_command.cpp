// Tries each thing that warpgrind relies on, and says how to mend what fails.
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "arch/architecture.h"
#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/nvcc_steps.h"
#include "cli/scratch_folder.h"
#include "cli/source_checks.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// It has one mistake for the source checks and one for the run.
constexpr std::string_view trial_program = R"(__global__ void fill(int* values) { values[threadIdx.x] = 1; }
int main() {
  int* values;
  cudaMalloc(&values, sizeof(values));
  fill<<<1, 4>>>(values);
  cudaFree(values);
}
)";

struct Diagnosis {
  std::string found;
  std::string cure;  // Empty where all is well.
};

std::string first_line(std::string_view text) { return std::string(split(trimmed(text), '\n')[0]); }

std::string first_complaint(const Finished& finished) {
  for (const std::string_view line : split(finished.errors, '\n')) {
    if (contains(line, "error") || contains(line, "fatal")) return std::string(trimmed(line));
  }
  return first_line(finished.errors);
}

class Doctor {
 public:
  Doctor() {
    if (!write_file(source_, trial_program)) throw std::runtime_error("cannot write " + source_);
  }

  Diagnosis compiler() {
    const std::string path = find_program(host_compiler_of({}));
    const bool lacks_cxx = path.empty() || run_tool({{path, "-E", "-x", "c++", "/dev/null"}}).status != 0;
    if (lacks_cxx) return {"no C++ compiler", "install g++, or name one in NVCC_CCBIN"};
    compiler_ = path;
    return {first_line(run_tool({{path, "--version"}}).output)};
  }

  Diagnosis toolkit() {
    const std::string install = "install CUDA 12 or 13 (it needs no GPU), or warpgrind with pip's extra `[nvcc]`";
    try {
      nvcc_ = find_nvcc();
    } catch (const std::runtime_error& error) {
      return {std::string(split(error.what(), ':')[0]),
              install + "; WARPGRIND_NVCC names an nvcc that is not on the PATH"};
    }
    const std::string banner = run_tool({{nvcc_, "--version"}}).output;
    const size_t release = banner.find("release ");
    const std::string version(release == std::string::npos ? "unknown" : split(banner.substr(release + 8), ',')[0]);
    const std::string found = fmt::format("CUDA {} at {}", version, nvcc_);
    if (!version.starts_with("12.") && !version.starts_with("13.")) return {found, install};
    const Finished built = run_tool({.words = {nvcc_, "-arch=" + modelled_architecture().virtual_name(), "-c", source_,
                                               "-o", scratch_.path() + "/trial.o"},
                                     .environment = {"TMPDIR=" + scratch_.path()}});
    if (built.status == 0) return {found};
    return {fmt::format("{}, which cannot compile: {}", found, first_complaint(built)),
            contains(built.errors, "unsupported")
                ? "install a g++ that this toolkit supports, and name it in NVCC_CCBIN"
                : "install the toolkit's headers too, or " + install};
  }

  Diagnosis sanitizer() {
    if (compiler_.empty()) return {"not tried", "mend the compiler first"};
    const std::string empty = scratch_.path() + "/empty.c";
    const std::string program = scratch_.path() + "/empty";
    write_file(empty, "int main(void) { return 0; }\n");
    const Finished built = run_tool({{compiler_, "-fsanitize=address", empty, "-o", program}});
    if (built.status != 0) {
      return {"AddressSanitizer does not link: " + first_line(built.errors),
              "install the compiler's sanitizer runtime: libasan on Debian and Fedora, libsanitizer from conda-forge"};
    }
    const Finished ran = run_tool({.words = {program}, .environment = {"ASAN_OPTIONS=detect_leaks=0"}});
    if (ran.status == 0) return {"AddressSanitizer links and starts"};
    return {"AddressSanitizer does not start: " + first_line(ran.errors),
            "lift any limit on address space with `ulimit -v unlimited`, and unset LD_PRELOAD"};
  }

  Diagnosis source_checks() {
    if (nvcc_.empty()) return {"not tried", "mend the toolkit first"};
    const SourceResults results = SourceChecks(nvcc_, parse_nvcc_line({source_}), scratch_.path()).finish();
    if (results.findings.size() == 1 && results.partly_skipped.empty()) return {"Clang finds a planted wrong size"};
    return {results.partly_skipped.empty() ? results.failure : results.partly_skipped[0],
            "install warpgrind's wheel, which holds Clang, or build it again with libclang-22-dev"};
  }

  Diagnosis trial_run() {
    if (nvcc_.empty() || compiler_.empty()) return {"not tried", "mend the compiler and the toolkit first"};
    const Finished ran =
        run_tool({{tool_path(), "run", "--no-cache", "--timeout=60", "--color=never", source_, "-rdc=true"}});
    if (contains(ran.errors, "error[out-of-bounds]")) return {"a planted overrun is found on the CPU"};
    return {first_line(ran.errors), "mend what is listed above; if all of that is well, install warpgrind again"};
  }

  Diagnosis gpu() {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr)
      return {"no NVIDIA driver", "only `--device gpu` needs one; everything else runs on the CPU"};
    const auto initialise = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
    const auto name_device = reinterpret_cast<int (*)(char*, int, int)>(dlsym(driver, "cuDeviceGetName"));
    std::array<char, 256> name{};
    const int status = initialise != nullptr && name_device != nullptr ? initialise(0) : -1;
    if (status == 0 && name_device(name.data(), name.size() - 1, 0) == 0) return {name.data()};
    return {fmt::format("a driver, but no GPU answers (status {})", status),
            "only `--device gpu` needs one; see `nvidia-smi` and CUDA_VISIBLE_DEVICES"};
  }

 private:
  ScratchFolder scratch_;
  std::string source_ = scratch_.path() + "/trial.cu";
  std::string compiler_;
  std::string nvcc_;
};

struct Examination {
  std::string_view subject;
  Diagnosis (Doctor::*run)();
  bool is_needed;
};

// In order: each may rely on what the earlier ones found.
constexpr std::array examinations = {
    Examination{"compiler", &Doctor::compiler, true},   Examination{"toolkit", &Doctor::toolkit, true},
    Examination{"sanitizer", &Doctor::sanitizer, true}, Examination{"source checks", &Doctor::source_checks, false},
    Examination{"trial run", &Doctor::trial_run, true}, Examination{"GPU", &Doctor::gpu, false},
};

}  // namespace

int doctor_command(const Words& arguments) {
  if (!arguments.empty()) throw std::runtime_error("`warpgrind doctor` takes no arguments");
  Doctor doctor;
  bool is_ready = true;
  for (const Examination& examination : examinations) {
    const Diagnosis diagnosis = (doctor.*examination.run)();
    const bool is_well = diagnosis.cure.empty();
    is_ready &= is_well || !examination.is_needed;
    print(fmt::format("{:9}{:15}{}\n",
                      is_well                 ? "ok"
                      : examination.is_needed ? "PROBLEM"
                                              : "absent",
                      examination.subject, printable(diagnosis.found)));
    if (!is_well) print(fmt::format("{:24}help: {}\n", "", diagnosis.cure));
  }
  print(is_ready ? "warpgrind is ready\n" : "warpgrind cannot check programs yet\n");
  return is_ready ? 0 : 1;
}

}  // namespace warpgrind
