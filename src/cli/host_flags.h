// What a checked build needs from the host compiler and the linker, whether nvcc drives them or not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/process.h"
#include "wire/settings.h"

namespace warpgrind {

enum class DeviceCode : uint8_t { debug, optimized };

struct BuildMode {
  DeviceKind device = DeviceKind::cpu;
  std::optional<DeviceCode> device_code;

  // The CPU checks the code as written; a GPU is there for speed.
  bool is_debug() const { return device_code ? device_code == DeviceCode::debug : device == DeviceKind::cpu; }
};

// By the program's name.
bool is_nvcc(std::string_view path);
bool is_host_compiler(std::string_view path);

// Whether the compiler can give variables with no initial value a pattern, by which an unset pointer is recognised.
bool can_fill_variables(const std::string& compiler);
Words host_compile_flags(const std::string& compiler);
// Each goes behind `-Xlinker`.
Words linker_flags();
// `-L` and `-l` options for our runtime. Throws where it is missing.
Words runtime_libraries();

// For `-lNAME` or the path of a library: the `-l` option to give instead, or nothing where it is not one of ours.
std::optional<std::string> stand_in_for(std::string_view library, const BuildMode& mode);
// Flags of the host compiler that would strip lines or rule out AddressSanitizer.
bool defeats_checking(std::string_view host_flag);
bool strips_lines(std::string_view linker_flag);

// Puts the words of each `@FILE` and `--options-file FILE` in its place.
Words with_response_files(const Words& words);
// A C or C++ compiler's command line, changed so that what it builds is checked.
Words checked_host_command(const Words& command, const BuildMode& mode);

}  // namespace warpgrind
