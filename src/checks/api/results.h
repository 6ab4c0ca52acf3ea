// Finds results that reach the host although nothing wrote them, or although they were computed from such bytes.
//
// A wrong result is reported when it is copied to the host. Bytes that were merely never written are common in buffers
// sized for the worst case and in padding, so they arrive as `fresh_host_word`, are watched, and count only when host
// code reads a whole value of them that still holds that pattern. That last test keeps writes that we did not see, and
// memory that has since been reused, from raising an alarm. Managed memory is watched in place from the start, and
// pinned memory once work has written to it or a kernel has been given it.
//
// The host's own moves (`memcpy`, a vector that grows) are no fault and carry nothing along, so a read of the moved
// bytes is missed.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "checks/api/operand.h"
#include "finding/finding.h"
#include "host/events.h"
#include "model/work.h"

namespace warpgrind::checks {

class ResultCheck {
 public:
  explicit ResultCheck(FindingSink& sink) : sink_(sink) {}

  void on_allocated(Allocation& allocation);
  // After any work, with what it touched.
  void on_finished(const Occurrence& occurrence, std::span<const MemoryUse> uses);
  // After the bytes have moved.
  void on_copy_to_host(const ApiCall& call, const Operand& source, const Operand& destination);
  void on_host_access(const host::Access& access);
  void on_free(const Allocation& allocation);
  bool was_written_by_kernel(const Allocation& allocation) const { return last_launches_.contains(&allocation); }

 private:
  // One copy that brought unwritten bytes to the host.
  struct Download {
    ApiCall call;
    MemoryObject source;
    std::shared_ptr<const Work> last_launch;
    Address begin = 0;
    std::vector<bool> unwritten;   // From `begin` on.
    std::vector<ByteRange> holes;  // In the source, as are the next two.
    ByteRange largest_hole;
    ByteRange copied;
    uint64_t written_prefix = 0;
    OriginId origin_of_hole = never_written;
    uint64_t unwritten_bytes = 0;
    bool reported = false;
    FindingSink::Ticket warning = FindingSink::no_ticket;  // It stands until host code loads such a number itself.
  };
  struct Stretch {
    Address end = 0;
    std::shared_ptr<Download> download;
  };

  // False where it is watched already.
  bool begin_watch(Allocation& allocation);
  void forget(Address begin, Address end);
  void check_download(const host::Access& access, Download& download);
  void check_in_place(const host::Access& access, Allocation& allocation);
  void end_needless_watches(Address begin, Address end);
  Download* download_at(Address address) const;
  std::shared_ptr<const Work> last_launch_of(const Allocation& allocation) const;

  FindingSink& sink_;
  std::map<Address, Stretch> downloads_;  // They do not overlap.
  std::unordered_map<const Allocation*, std::shared_ptr<const Work>> last_launches_;
  std::unordered_set<const Allocation*> watched_;
};

}  // namespace warpgrind::checks
