#pragma once

#include <memory>

#include "model/storage.h"

namespace warpgrind::cpu {

// Keeps device memory in the host's.
std::unique_ptr<Storage> make_storage();

}  // namespace warpgrind::cpu
