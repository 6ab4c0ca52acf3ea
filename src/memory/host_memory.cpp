#include "memory/host_memory.h"

#include <sys/mman.h>

#include "memory/address_space.h"

namespace warpgrind {

bool is_host_memory(Address address) {
  // AddressSanitizer maps its shadow here, and we our inaccessible region right above.
  constexpr Address shadow_begin = 0x7FFF'8000;
  constexpr Address page = 4096;
  if (address >= shadow_begin && address < AddressSpace::region_begin) return false;
  if (AddressSpace::contains(address)) return false;
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(address / page * page), 1, &resident) == 0;
}

}  // namespace warpgrind
