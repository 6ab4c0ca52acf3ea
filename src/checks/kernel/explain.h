// Each kind of fault in words. The caller adds the launch and the count.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checks/wording.h"
#include "finding/finding.h"
#include "model/events.h"
#include "race/races.h"

namespace warpgrind::checks {

Finding explain(const BadAccess& fault, const Threads& threads, const Launch& launch);
Finding explain(const BadInnerIndex& fault, const Threads& threads, const Launch& launch);
Finding explain(const BadHeapFree& fault, const Threads& threads, const Launch& launch);
Finding explain(const BadCall& fault, const Threads& threads, const Launch& launch);
Finding explain(const BadTextureUse& fault, const Threads& threads, const Launch& launch);

Finding explain(const BarrierDivergence& fault, const Threads& threads, const Launch& launch);
Finding explain(const BadWarpMask& fault, const Threads& threads, const Launch& launch);
Finding explain(const Deadlock& fault, const Threads& threads, const Launch& launch);
Finding explain(const ReadOfCopyInFlight& fault, const Threads& threads, const Launch& launch);

Finding explain(const BadOperand& fault, const Threads& threads, const Launch& launch);
Finding explain(const EarlyAccumulatorRead& fault, const Threads& threads, const Launch& launch);
Finding explain(const TooManyLaunches& fault, const Threads& threads, const Launch& launch);
// Rewords an access by an agent that is out of bounds.
void explain_agents_overrun(const BadAccess& fault, const Threads& threads, const Launch& launch, const Name& name,
                            Finding& finding);

Finding explain(const UndefinedUse& fault, const Threads& threads, const Launch& launch);
Finding explain(const BadPrintf& fault, const Threads& threads, const Launch& launch);
Finding explain(const FailedAssertion& fault, const Threads& threads, const Launch& launch);
Finding explain(const StackOverflow& fault, const Threads& threads, const Launch& launch);
Finding explain(const MisalignedMatrix& fault, const Threads& threads, const Launch& launch);
Finding explain(const TimedOut& fault, const Threads& threads, const Launch& launch);
Finding explain(const StoppedByGpu& fault, const Threads& threads, const Launch& launch);
Finding explain(const NotModelled& fault, const Threads& threads, const Launch& launch);

// One finding, with its count and its launch, for each pair of source lines that race on an object.
std::vector<Finding> explain(std::span<const race::RaceGroup* const> races, const KernelFacts& facts,
                             const Launch& launch);
// Whether more than two threads of one grid have a part in it: an agent, another block's life, or another grid.
bool reaches_beyond_threads(const race::Race& race, const Launch& launch);
// With its launches. `launch` is what the host has launched.
Finding explain_wider_race(const race::Race& race, const Launch& launch);
// A value that is unset because its read overtook the write is the race's doing, and no finding of its own. Gives
// whether there was one.
bool excuse_early_reads(std::span<const race::RaceGroup* const> races, size_t earlier_origins);

// For a launch that may need more registers than a block has. The command line looks their number up.
std::optional<Finding> check_registers(const KernelFacts& facts, const Launch& launch);

}  // namespace warpgrind::checks
