#include "race/classes.h"

#include <algorithm>
#include <cstring>

#include "memory/address_space.h"

namespace warpgrind::race {
namespace {

using Sort = AccessClass::Sort;
using Purpose = AccessSite::Purpose;

Sort sort_of(const AccessSite& access) {
  if (access.atomic) {
    const bool is_flag = !access.writes() || (access.purpose != Purpose::data && access.purpose != Purpose::ticket);
    return is_flag ? Sort::flag : Sort::atomic;
  }
  if (!access.is_volatile) return Sort::plain;
  if (access.purpose == Purpose::claim) return Sort::claim;
  return access.purpose == Purpose::data ? Sort::volatile_data : Sort::flag;
}

// The offsets of the pointer parameters that share their buffer with another.
std::vector<uint32_t> aliased_parameters(const Launch& launch) {
  std::vector<std::pair<const Allocation*, uint32_t>> pointers;
  for (const Kernel::Parameter& parameter : launch.kernel->parameters) {
    Address address = 0;
    if (parameter.size == sizeof address) std::memcpy(&address, &launch.arguments[parameter.offset], sizeof address);
    if (const Allocation* buffer = AddressSpace::instance().find(address))
      pointers.emplace_back(buffer, parameter.offset);
  }
  std::vector<uint32_t> offsets;
  for (const auto& [buffer, offset] : pointers) {
    if (std::ranges::count(pointers, buffer, [](const auto& pointer) { return pointer.first; }) > 1)
      offsets.push_back(offset);
  }
  return offsets;
}

}  // namespace

std::vector<AccessClass> classify(const Launch& launch, const KernelFacts& facts, bool global,
                                  const ExemptionRule& exemption_for) {
  const std::vector<uint32_t> aliased =
      global && launch.family == nullptr ? aliased_parameters(launch) : std::vector<uint32_t>();
  std::vector<AccessClass> classes;
  classes.reserve(facts.accesses.size());
  for (const AccessSite* access : facts.accesses) {
    AccessClass& result = classes.emplace_back(AccessClass{access->width, access->writes(), sort_of(*access)});
    if (exemption_for && exemption_for(*access, global) && !access->atomic) result.sort = Sort::flag;
    const bool has_peers = launch.cluster.count() > 1;
    const Scope narrow = has_peers ? Scope::block : Scope::cluster;
    result.block_scope = (global || has_peers) && result.is_strong() && access->scope <= narrow;
    result.cluster_scope = global && has_peers && result.is_strong() && access->scope == Scope::cluster;
    result.is_in_async_proxy =
        access->is_by_agent() && access->doer != AccessSite::Doer::remote_store && !access->is_mbarrier;
    if (!global || result.is_strong()) continue;
    if (std::ranges::count(aliased, access->parameter) != 0) result.parameter = access->parameter;
    result.may_be_stale = access->non_coherent || (!access->writes() && result.parameter != AccessSite::no_parameter);
  }
  return classes;
}

}  // namespace warpgrind::race
