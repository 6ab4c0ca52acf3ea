#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/process.h"

namespace warpgrind {

struct Subcommand {
  std::string_view name;
  int (*run)(const Words&);
  std::string_view arguments;
  std::string_view purpose;
};

// The man page, in roff.
std::string manual_page(std::span<const Subcommand> subcommands);

}  // namespace warpgrind
