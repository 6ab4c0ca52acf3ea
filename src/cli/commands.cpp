#include "cli/commands.h"

#include <unistd.h>

#include <cstring>

#include "support/files.h"

namespace warpgrind {

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
    throw std::runtime_error(std::string("cannot write to stdout: ") + std::strerror(errno));
  }
}

}  // namespace warpgrind
