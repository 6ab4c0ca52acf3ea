// The little that the instrumentation needs to know about an instruction.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/instrument/memory_operands.h"
#include "ptx/module.h"
#include "ptx/spelling.h"

namespace warpgrind::gpu {

bool is_atomic(const ptx::Instruction& instruction);
// It keeps or drops the two lowest bits of what may be an address.
bool may_round_to_word(const ptx::Instruction& instruction);

// A load or store that is neither guarded, volatile nor atomic.
bool is_plain_access(const ptx::Instruction& instruction);

// Indices in `Function::registers`. May list a register that the instruction only reads, but misses none.
std::vector<uint32_t> written_registers(const ptx::Instruction& instruction);
// It computes one integer or predicate from its operands alone, so a copy of it may run earlier.
bool is_pure(const ptx::Function& function, const ptx::Instruction& instruction);
// It neither jumps nor meets other threads, so the threads of a warp may run different copies of it.
bool may_be_duplicated(const ptx::Function& function, const ptx::Instruction& instruction);
// It reads memory in a way that suits waiting for another kernel or the host.
bool may_poll(const ptx::Function& function);

}  // namespace warpgrind::gpu
