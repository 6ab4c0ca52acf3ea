#include "cli/nvcc_steps.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "arch/architecture.h"
#include "cli/architectures.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/build_flags.h"

namespace warpgrind {
namespace {

using Purpose = NvccStep::Purpose;

Words joined(std::initializer_list<Words> lists) {
  Words words;
  for (const Words& list : lists) words.insert(words.end(), list.begin(), list.end());
  return words;
}

Words prefixed(std::string_view prefix, Words words) {
  for (std::string& word : words) word.insert(0, prefix);
  return words;
}

Words option(const std::string& name, const std::string& value) { return value.empty() ? Words() : Words{name, value}; }

// nvcc's `-G` keeps products and sums apart, and so must the checked build of a program that asks for it.
Words rounding_options(const NvccLine& line) {
  const auto is_given = [&](std::string_view name) {
    return std::ranges::any_of(line.overridden, [&](const std::string& word) { return word.starts_with(name); });
  };
  const bool is_unoptimized =
      (is_given("-G") || is_given("--device-debug")) && !is_given("-dopt") && !is_given("--dopt");
  return is_unoptimized ? Words{"-fmad=false"} : Words();
}

// Without the options that choose what nvcc makes, and where.
Words source_options(const NvccLine& line) {
  constexpr std::array goals = {"-c", "--compile", "-dc", "--device-c", "-dw", "--device-w", "-lib", "--lib"};
  Words words = option("-x", line.language);
  for (size_t i = 0; i < line.options.size(); ++i) {
    const std::string& word = line.options[i];
    if (word == "-MF" || word == "-MT" || word == "-odir") {
      ++i;
    } else if (word == "-dc" || word == "--device-c") {
      words.emplace_back("-rdc=true");
    } else if (!word.starts_with("-M") && std::ranges::count(goals, word) == 0) {
      words.push_back(word);
    }
  }
  return words;
}

// `-arch=compute_90a` would also make PTX for `compute_90`, which lacks some instructions.
std::string only_ptx(const NvccLine& line) {
  return fmt::format("-gencode=arch=compute_{0},code=compute_{0}", checked_architecture(line).name);
}

Words compile_options(const NvccLine& line, const BuildMode& mode) {
  return joined({rounding_options(line),
                 line.options,
                 option("-x", line.language),
                 {only_ptx(line), "--no-compress", mode.is_debug() ? "-G" : "-lineinfo"},
                 prefixed("-Xcompiler=", host_compile_flags(host_compiler_of(line)))});
}

// The machine code that this makes is never used. What counts is the code that registers each unit's PTX.
Words device_link_arguments(const NvccLine& line, const BuildMode& mode, Words inputs, const std::string& output) {
  inputs = joined({inputs, line.libraries});
  std::erase_if(inputs, [&](const std::string& input) { return stand_in_for(input, mode).has_value(); });
  // Objects whose own line named no architecture were built for the usual one.
  const BuiltFor own = checked_architecture(line);
  const Architecture& usual = modelled_architecture();
  return joined({line.options,
                 inputs,
                 {"-arch=" + (own.number() < usual.number ? usual.real_name() : "sm_" + own.name), "--no-compress",
                  "-Xcompiler=-fPIC"},
                 option("-o", output)});
}

// An object or archive may hold relocatable device code whatever this command line says.
bool may_need_device_link(const NvccLine& line) {
  if (line.relocatable || line.sources().size() < line.inputs.size()) return true;
  return std::ranges::any_of(line.library_candidates(".a"), [](const std::string& path) {
    return !file_name_of(path).starts_with("libcu") && access(path.c_str(), F_OK) == 0;
  });
}

Words link_arguments(const NvccLine& line, const BuildMode& mode, Words inputs) {
  inputs = joined({inputs, line.libraries});
  for (std::string& input : inputs) input = stand_in_for(input, mode).value_or(input);
  return joined({line.options,
                 inputs,
                 line.link_options,
                 {only_ptx(line), "-cudart=none", fmt::format("-Xcompiler={}", host::link_flag)},
                 prefixed("-Xlinker=", linker_flags()),
                 runtime_libraries(),
                 option("-o", line.output)});
}

std::vector<NvccStep> program_steps(const NvccLine& line, const BuildMode& mode, const std::string& scratch) {
  std::vector<NvccStep> steps;
  const Words options = line.sources().empty() ? Words() : compile_options(line, mode);
  Words objects;
  for (const std::string& input : line.inputs) {
    const std::string stem = fmt::format("{}/unit{}", scratch, objects.size());
    objects.push_back(line.is_source(input) ? stem + ".o" : input);
    if (!line.is_source(input)) continue;
    const Words listing = std::ranges::count(options, "-MMD") > 0 ? Words() : Words{"-MD"};
    steps.push_back({.arguments = joined({options, listing, {"-MF", stem + ".d", "-c", input, "-o", objects.back()}}),
                     .sources = {input},
                     .dependency_file = stem + ".d",
                     .outputs = {objects.back()}});
  }
  if (may_need_device_link(line)) {
    const std::string linked = scratch + "/device_link.o";
    steps.push_back({Purpose::device_link, joined({{"-dlink"}, device_link_arguments(line, mode, objects, linked)})});
    objects.insert(objects.end(), {linked, "-lcudadevrt"});
  }
  steps.push_back({.purpose = Purpose::link,
                   .arguments = link_arguments(line, mode, objects),
                   .outputs = {line.output.empty() ? "a.out" : line.output}});
  return steps;
}

Words objects_of(const NvccLine& line) {
  if (line.only_preprocesses) return {};
  if (!line.output.empty()) return {line.output};
  const Words folders = line.values_of("-odir");
  Words objects;
  for (const std::string& source : line.sources())
    objects.push_back(
        fmt::format("{}/{}.o", folders.empty() ? "." : folders.back(), without_ending(file_name_of(source))));
  return objects;
}

}  // namespace

std::string host_compiler_of(const NvccLine& line) {
  std::string chosen = line.host_compiler;
  if (chosen.empty()) chosen = environment_value("NVCC_CCBIN");
  if (chosen.empty()) return "gcc";
  return find_program(chosen).empty() ? chosen + "/gcc" : chosen;
}

std::vector<NvccStep> plan_steps(const NvccLine& line, const BuildMode& mode, const std::string& scratch) {
  if (line.goal == NvccLine::Goal::program) return program_steps(line, mode, scratch);
  if (line.goal == NvccLine::Goal::other) {
    return {{Purpose::compile, joined({line.options, line.overridden, option("-x", line.language), line.inputs,
                                       line.libraries, line.link_options, option("-o", line.output)})}};
  }
  if (line.goal == NvccLine::Goal::device_link) {
    return {{Purpose::device_link, device_link_arguments(line, mode, line.inputs, line.output), line.sources()}};
  }
  return {{.arguments = joined({compile_options(line, mode), line.inputs, option("-o", line.output)}),
           .sources = line.sources(),
           .outputs = objects_of(line)}};
}

NvccStep assembler_step(const NvccLine& line, const std::string& source, const std::string& scratch) {
  return {Purpose::compile, joined({source_options(line),
                                    {"-arch=sm_" + checked_architecture(line).name, "-cubin", "-w", source, "-o",
                                     scratch + "/assembled.cubin"}})};
}

NvccStep ordinary_step(const NvccLine& line, const std::string& source, const std::string& scratch) {
  // nvcc's oldest architecture, which is its default, refuses much that a checked build takes.
  const Words architecture =
      line.architectures.empty() ? Words{"-arch=sm_" + checked_architecture(line).name} : Words();
  return {Purpose::compile, joined({source_options(line),
                                    line.overridden,
                                    architecture,
                                    {"-Xptxas=-v", "-c", source, "-o", scratch + "/ordinary.o"}})};
}

}  // namespace warpgrind
