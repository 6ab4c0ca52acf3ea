// instrument_ptx FILE FOLDER [samples]: writes the instrumented module of each kernel in a PTX file, as
// FOLDER/NUMBER.ptx.
#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "gpu/instrument/instrument.h"
#include "ptx/parser.h"

int main(int count, char** words) {
  using namespace warpgrind;
  if (count != 3 && count != 4) return 2;
  const bool takes_samples = count == 4;
  std::ostringstream text;
  text << std::ifstream(words[1]).rdbuf();
  const Declarations module(ptx::parse(text.str()));
  constexpr Address anywhere = 0x6800'0040'0000;
  gpu::Probes probes;
  const gpu::Surroundings surroundings{module, 0, anywhere, [](std::string_view) { return anywhere; }, probes};
  for (const ptx::Function& function : module.source().functions) {
    if (const auto kernel = module.kernel_index(function.name)) {
      std::ofstream(fmt::format("{}/{}.ptx", words[2], *kernel))
          << gpu::instrument(surroundings, *kernel, {.takes_samples = takes_samples}).text("");
    }
  }
}
