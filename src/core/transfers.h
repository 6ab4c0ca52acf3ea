// Copies and memsets: their checks, and how long each keeps the host waiting.
#pragma once

#include <any>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "checks/api/operand.h"
#include "core/call.h"
#include "core/handles.h"
#include "core/task.h"

namespace warpgrind::core {

// Numbered as `cudaMemcpyKind`. A program may pass any other number too.
enum class CopyKind : int { host_to_host, host_to_device, device_to_host, device_to_device, by_pointers };

struct CopyRequest {
  Box to;
  Box from;
  CopyKind kind = CopyKind::by_pointers;
  std::any as_given;  // The API's own description, where the program may ask for it again.
};

// For calls whose name fixes one side as the device: fails unless `kind` is the usual one, or is within the device.
void require_kind(Call& call, CopyKind kind, CopyKind usual);
CopyRequest linear_copy(void* to, const void* from, size_t size, CopyKind kind);
CopyRequest copy_to_symbol(Call& call, const void* symbol, const void* from, size_t size, size_t offset, CopyKind kind);
CopyRequest copy_from_symbol(Call& call, void* to, const void* symbol, size_t size, size_t offset, CopyKind kind);

struct FillRequest {
  Box to;
  uint32_t value = 0;
  uint32_t element_size = 1;
};

// The constructors check the request, and fail the call as CUDA would.
class CopyTask final : public Task {
 public:
  CopyTask(Call& call, const CopyRequest& request, bool is_for_graph = false, const ApiCall* replayed_by = nullptr);
  NodeType node_type() const override { return NodeType::copy; }
  void reissue(Timeline& timeline) const override;
  Progress advance(ActiveTask& run) const override;
  void conclude() const override;

  const checks::Operand& source() const { return source_; }
  const checks::Operand& destination() const { return destination_; }
  // Takes a pageable source's bytes now, because the host may reuse it before the copy runs.
  void stage();

  const CopyRequest request;

 private:
  const checks::Operand& pageable_side() const { return source_.is_pageable ? source_ : destination_; }
  void check(Call& call, const ApiCall* replayed_by);
  void keep_to_existing_host_bytes(Call& call, const checks::Operand& operand, const ApiCall* replayed_by);

  checks::Operand source_;
  checks::Operand destination_;
  std::vector<std::byte> staged_;
  host::Object stack_variable_;  // The one that a graph's node copies from or to, if any.
};

class FillTask final : public Task {
 public:
  FillTask(Call& call, const FillRequest& request);
  NodeType node_type() const override { return NodeType::fill; }
  Progress advance(ActiveTask& run) const override;

  const checks::Operand& destination() const { return destination_; }

  const FillRequest request;

 private:
  checks::Operand destination_;
};

// The stream of an `Async` call; nothing for the call without that suffix.
using AsyncStream = std::optional<Handle>;

void copy(Call& call, const CopyRequest& request, AsyncStream async = std::nullopt);
// CUDA Runtime API, cudaMemcpyPeer: the copy comes after all work so far of the current device and these, and before
// all later work. The host does not wait for it.
void copy_serialized(Call& call, const CopyRequest& request, std::array<int, 2> devices);
void fill(Call& call, const FillRequest& request, AsyncStream async = std::nullopt);

// Fails the call unless the operand's bytes lie within a live allocation, or are pageable.
void check_operand(Call& call, const checks::Operand& operand);
// The same for work that may run later, by when a graph may have allocated it.
void check_operand_for_later(Call& call, const checks::Operand& operand);
bool may_come_to_life(Context& context, const Allocation& allocation);

// A reported mistake kept these bytes from being written.
void excuse(const checks::Operand& operand);

}  // namespace warpgrind::core
