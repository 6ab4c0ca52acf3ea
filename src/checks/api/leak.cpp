#include <map>

#include "checks/api/checks.h"
#include "checks/wording.h"

namespace warpgrind::checks {

std::vector<Finding> leaks(std::span<const std::shared_ptr<Allocation>> allocations) {
  struct Group {
    const Allocation* first = nullptr;
    uint64_t count = 0;
    uint64_t bytes = 0;
  };
  std::vector<Group> groups;
  std::map<HostStack, size_t> group_at;
  for (const auto& allocation : allocations) {
    const auto [place, is_new] = group_at.try_emplace(allocation->allocated_at, groups.size());
    if (is_new) groups.push_back({allocation.get()});
    ++groups[place->second].count;
    groups[place->second].bytes += allocation->size;
  }

  std::vector<Finding> findings;
  for (const auto& [first, count, bytes] : groups) {
    Finding finding{.kind = Kind::leak, .stack = stack_of(first->allocated_at), .count = count};
    finding.message = compose("{} is never freed", phrase_for(*first, finding));
    finding.label = finding.related.front().message;
    finding.subject = finding.related.front().subject;
    if (count > 1) finding.notes.push_back(compose("{} are lost in all", counted(bytes, "byte")));
    finding.help = "free it on every path that leaves, or let a destructor do it";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace warpgrind::checks
