// Proves, before a launch, that no two of its threads touch the same byte of an allocation. Such an allocation needs no
// race records, which spares the output of most kernels.
//
// Model. Each address is a sum of multiples of the thread's coordinates and of loop turns (`linear_index.h`). If every
// multiple is larger than all the smaller ones can add up to, the sum is a number with mixed digits, and an address
// has only one spelling. Where all accesses give each coordinate the same digit, the address tells the thread.
//
// Whatever cannot be proved is left to the race detector.
#pragma once

#include <vector>

#include "cpu/program/address_terms.h"
#include "model/launch.h"

namespace warpgrind::cpu {

// Among those that the launch writes. Unless `tries_all`, it leaves out those for which a proof would cost more than it
// saves.
std::vector<const Allocation*> divided_among_threads(const AddressTerms& terms, const Launch& launch, bool tries_all);

}  // namespace warpgrind::cpu
