// Keeps the `Inquiry` up to date with what the host does, and turns it into answers and findings.
#pragma once

#include <set>
#include <span>

#include "checks/api/operand.h"
#include "host/events.h"
#include "model/inquiry.h"

namespace warpgrind::checks {

class Inquirer {
 public:
  Inquirer(Questions questions, FindingSink& sink) : inquiry_(std::move(questions)), sink_(sink) {}

  void on_allocated(const Allocation& allocation);
  void on_free(const Allocation& allocation) { inquiry_.numbers.forget(allocation.base, allocation.size); }
  // Numbers the launch, and tells the device where to write.
  void on_launch(Launch& launch);
  void on_finished(const Occurrence& occurrence, std::span<const MemoryUse> uses);
  // Once, at the end of the process. Takes no lock, since that may be a crash.
  std::vector<Answer> answers() const;
  // Keeps a running kernel from writing meanwhile.
  std::unique_lock<std::recursive_mutex> pause() { return std::unique_lock(inquiry_.mutex); }

  // These are in `invalid_numbers.cpp`. The first comes after `on_finished`.
  void on_copy(const ApiCall& call, const Operand& source, const Operand& destination);
  void on_host_access(const host::Access& access);

 private:
  void note_written(const Occurrence& occurrence, const MemoryUse& use);
  void follow_numbers(const Occurrence& occurrence, std::span<const MemoryUse> uses);
  void report_number(NumberId id, const Allocation* buffer, uint64_t offset, std::string_view fate, Stack where);

  Inquiry inquiry_;
  FindingSink& sink_;
  uint64_t launches_ = 0;
  std::set<NumberId> reported_;
};

}  // namespace warpgrind::checks
