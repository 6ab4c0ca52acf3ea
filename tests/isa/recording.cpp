#include "recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <fstream>
#include <numbers>
#include <sstream>

#include "support/small_float.h"

namespace warpgrind::isa_tests {
namespace {

using ptx::Type;

// The manual's bound for the GPU, plus a unit in the last place for us. The first match holds.
struct Tolerance {
  std::string_view prefix;
  double relative = 0;
  double absolute = 0;
  double largest_input = INFINITY;  // Beyond it the manual promises nothing.
};

constexpr auto tolerances = std::to_array<Tolerance>({
    {"div.approx", 0x3p-23, 0x1p-148},
    {"div.full", 0x3p-23, 0x1p-148},
    {"rcp.approx.ftz.f64", 0x1p-19},
    {"rsqrt.approx.ftz.f64", 0x1p-19},
    {"rsqrt.approx.f64", 0x1p-51},
    {"rcp.approx", 0x1p-22, 0x1p-149},
    {"sqrt.approx", 0x1p-22},
    {"rsqrt.approx", 0x3p-23},
    {"ex2.approx.f16", 0x1p-9, 0x1p-24},
    {"ex2.approx.ftz.bf16", 0x1p-6},
    {"ex2.approx", 0x3p-23, 0x1p-148},
    {"lg2.approx", 0x3p-23, 0x1p-22},
    {"sin.approx", 0, 0x1p-20, 2 * std::numbers::pi},
    {"cos.approx", 0, 0x1p-20, 2 * std::numbers::pi},
    {"tanh.approx.f16", 0, 0x1p-10},
    {"tanh.approx.bf16", 0, 0x1p-7},
    {"tanh.approx", 0x1p-11},
});

const Tolerance* tolerance_of(const Case& test) {
  const auto* found =
      std::ranges::find_if(tolerances, [&](const Tolerance& entry) { return test.name.starts_with(entry.prefix); });
  return found == tolerances.end() ? nullptr : found;
}

// The first edge values, and some of the rest.
bool is_kept(uint32_t sample) { return sample < 64 || sample % 13 == 0; }

double value_of(Type type, uint64_t bits) {
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (type == Type::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == Type::bf16 || type == Type::bf16x2) return BFloat{static_cast<uint16_t>(bits)}.value();
  return Half{static_cast<uint16_t>(bits)}.value();
}

bool is_close(const Tolerance& tolerance, Type type, uint64_t gpu_bits, uint64_t our_bits) {
  if (type == Type::f16x2 && !is_close(tolerance, Type::f16, gpu_bits >> 16, our_bits >> 16)) return false;
  if (type == Type::bf16x2 && !is_close(tolerance, Type::bf16, gpu_bits >> 16, our_bits >> 16)) return false;
  const double gpu = value_of(type, gpu_bits);
  const double ours = value_of(type, our_bits);
  if (!std::isfinite(gpu)) return std::isnan(gpu) ? std::isnan(ours) : gpu == ours;
  return std::abs(gpu - ours) <= (tolerance.relative * std::abs(gpu)) + tolerance.absolute;
}

// Which of two NaNs an operation passes on depends on how a compiler orders its operands.
bool has_two_double_nans(const Case& test, const Values& inputs, uint32_t sample) {
  size_t count = 0;
  for (size_t i = 0; i < test.semantics->inputs.size(); ++i) {
    if (test.semantics->inputs[i] == Type::f64 && std::isnan(value_of(Type::f64, inputs[(i * sample_count) + sample])))
      ++count;
  }
  return count > 1;
}

uint32_t digest(const Case& test, const Values& inputs, const Values& results) {
  const bool gives_doubles = test.semantics->results[0] == Type::f64;
  uint64_t state = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const bool any_nan = gives_doubles && std::isnan(value_of(Type::f64, results[i])) &&
                         has_two_double_nans(test, inputs, i % sample_count);
    state = (state + (any_nan ? ~uint64_t{0} : results[i]) + 1) * 0x9e3779b97f4a7c15;
    state ^= state >> 29;
  }
  return static_cast<uint32_t>(state);
}

}  // namespace

Recording read_recording(const char* path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with(recording_header)) return {};
  Recording recording;
  for (std::string name; std::getline(file, name, '\t') && std::getline(file, line);) recording[name] = line;
  return recording;
}

std::string summarise(const Case& test, const Values& inputs, const Values& results) {
  if (tolerance_of(test) == nullptr) return fmt::format("{:08x}", digest(test, inputs, results));
  std::string text;
  for (uint32_t sample = 0; sample < sample_count; ++sample) {
    if (is_kept(sample)) text += fmt::format("{}{:x}", text.empty() ? "" : " ", results[sample]);
  }
  return text;
}

std::optional<std::string> compare(const Case& test, const Values& inputs, const Values& results,
                                   const std::string& recorded) {
  const Tolerance* tolerance = tolerance_of(test);
  if (tolerance == nullptr) {
    if (summarise(test, inputs, results) == recorded) return std::nullopt;
    return "the results are not the GPU's; on a GPU, `isa_record` shows which";
  }
  const Type type = test.semantics->results[0];
  std::istringstream values(recorded);
  for (uint32_t sample = 0; sample < sample_count; ++sample) {
    if (!is_kept(sample)) continue;
    uint64_t gpu = 0;
    if (!(values >> std::hex >> gpu)) return "too few results are recorded";
    if (std::abs(value_of(type, inputs[sample])) > tolerance->largest_input) continue;
    if (!is_close(*tolerance, type, gpu, results[sample])) {
      return fmt::format("sample {} gives {:x}, and {:x} on the GPU", sample, results[sample], gpu);
    }
  }
  return std::nullopt;
}

}  // namespace warpgrind::isa_tests
