#include "wire/settings.h"

#include <csignal>

namespace warpgrind {

int timeout_signal() { return SIGRTMAX - 3; }

}  // namespace warpgrind
