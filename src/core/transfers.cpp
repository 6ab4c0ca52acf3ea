#include "core/transfers.h"

#include <cstring>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "core/context.h"
#include "core/modules.h"
#include "core/streams.h"
#include "host/shadow.h"
#include "memory/address_space.h"
#include "profile/collector.h"

namespace warpgrind::core {
namespace {

using checks::Operand;

constexpr std::array<Named, 5> copy_kinds = {{{0, "cudaMemcpyHostToHost"},
                                              {1, "cudaMemcpyHostToDevice"},
                                              {2, "cudaMemcpyDeviceToHost"},
                                              {3, "cudaMemcpyDeviceToDevice"},
                                              {4, "cudaMemcpyDefault"}}};

// On a GPU, only the device knows the blocks of its heap.
Operand locate(Device& device, std::string_view role, const Box& box, bool is_write) {
  Operand operand = Operand::locate(role, box, is_write);
  if (operand.allocation) return operand;
  operand.allocation = device.heap_block_at(box.begin);
  operand.is_pageable &= !operand.allocation;
  return operand;
}

// How many leading bytes of a pageable operand may be touched.
uint64_t existing_bytes(const Operand& operand) {
  const Address begin = operand.box.begin;
  uint64_t absent = host::survey(begin, std::min(operand.box.span(), uint64_t{1} << 40), false).existing;
  if (host::is_mapped(begin, absent)) return absent;
  uint64_t mapped = 0;
  while (mapped + 1 < absent) {
    const uint64_t middle = mapped + ((absent - mapped) / 2);
    (host::is_mapped(begin, middle) ? mapped : absent) = middle;
  }
  return mapped;
}

void check_direction(Call& call, const Operand& source, const Operand& destination, CopyKind kind) {
  if (kind == CopyKind::by_pointers) return;
  const checks::Direction stated{kind == CopyKind::device_to_host || kind == CopyKind::device_to_device,
                                 kind == CopyKind::host_to_device || kind == CopyKind::device_to_device};
  const bool wrong_source = stated.from_device && source.is_pageable;
  const bool wrong_destination = stated.to_device && destination.is_pageable;
  const bool is_symbol =
      (wrong_source || wrong_destination) &&
      call.context.registry.find((wrong_source ? source : destination).box.begin, Registry::Sort::variable) != nullptr;
  const Operand& on_device = source.is_device_only() ? source : destination;
  const bool holds_result = on_device.allocation && call.context.results.was_written_by_kernel(*on_device.allocation);
  std::optional<Finding> finding =
      checks::check_direction(call.about(), source, destination, stated, is_symbol, holds_result);
  if (!finding) return;
  // The copy may have been meant to go the other way.
  excuse(source);
  // Measured: CUDA minds host memory in the device's place, and goes by the pointers otherwise.
  if (wrong_source || wrong_destination) call.fail_with(std::move(*finding));
  call.context.log.report(std::move(*finding));
}

void enqueue_serialized(Call& call, Stream& stream, const std::shared_ptr<const Task>& task, std::array<int, 2> peers) {
  const std::array devices{peers[0], peers[1], stream.device};
  if (stream.capture) wait_for_stream(call, stream);
  for (const int device : devices) stream.timeline.clock.add(call.context.devices[device].all_work);
  enqueue(call, stream, task);
  for (const int device : devices) {
    call.context.devices[device].peer_copies = stream.timeline.clock;
    call.context.devices[device].all_work.add(stream.timeline.clock);
  }
}

std::shared_ptr<Stream> stream_for_writing(Call& call, AsyncStream async, const Box& to) {
  try {
    return stream_of(call, async.value_or(0));
  } catch (const Failure&) {
    excuse(Operand::locate("destination", to, true));
    throw;
  }
}

// For when the task runs: reports an operand that has been freed since it was checked.
bool is_still_there(FindingSink& sink, const Work& work, const Operand& operand) {
  std::optional<Finding> finding = checks::check_not_freed(work.call, operand);
  if (finding) sink.report(std::move(*finding));
  return !finding;
}

}  // namespace

void require_kind(Call& call, CopyKind kind, CopyKind usual) {
  const auto* given = std::ranges::find(copy_kinds, static_cast<int64_t>(kind), &Named::value);
  call.require_that(kind == usual || kind == CopyKind::device_to_device || kind == CopyKind::by_pointers,
                    Error::invalid_direction,
                    "is given `{}`, and takes only `{}`, `cudaMemcpyDeviceToDevice` or `cudaMemcpyDefault`",
                    given != copy_kinds.end() ? std::string(given->name) : std::to_string(static_cast<int>(kind)),
                    copy_kinds[static_cast<int>(usual)].name);
}

CopyRequest linear_copy(void* to, const void* from, size_t size, CopyKind kind) {
  return {{address_of(to), size}, {address_of(from), size}, kind};
}

CopyRequest copy_to_symbol(Call& call, const void* symbol, const void* from, size_t size, size_t offset,
                           CopyKind kind) {
  const Address to = variable_at(call, symbol).base + offset;
  require_kind(call, kind, CopyKind::host_to_device);
  return linear_copy(pointer_to(to), from, size, kind);
}

CopyRequest copy_from_symbol(Call& call, void* to, const void* symbol, size_t size, size_t offset, CopyKind kind) {
  const Address from = variable_at(call, symbol).base + offset;
  require_kind(call, kind, CopyKind::device_to_host);
  return linear_copy(to, pointer_to(from), size, kind);
}

bool may_come_to_life(Context& context, const Allocation& allocation) {
  const Ledger::Entry* entry = context.ledger.entry_of(&allocation);
  return entry != nullptr && entry->belongs_to_graph;
}

void check_operand_for_later(Call& call, const Operand& operand) {
  if (!operand.allocation || !may_come_to_life(call.context, *operand.allocation)) return check_operand(call, operand);
  call.fail_on(checks::check_within_allocation(call.about(), operand));
}

void check_operand(Call& call, const Operand& operand) {
  if (std::optional<Finding> finding = checks::check_points_somewhere(call.about(), operand)) {
    call.context.note_reported_pointer(operand.box.begin);
    call.fail_with(std::move(*finding));
  }
  call.fail_on(checks::check_not_freed(call.about(), operand));
  if (operand.is_write && operand.allocation && operand.allocation->is_read_only) {
    call.fail(Error::invalid_value, "writes to host memory that was registered as read-only",
              "register it without `cudaHostRegisterReadOnly`");
  }
  call.fail_on(checks::check_within_allocation(call.about(), operand));
}

void excuse(const Operand& operand) {
  Allocation* meant = operand.allocation.get();
  if (operand.is_pageable) {
    // With `&d_data` for `d_data`, the buffer that was meant is the one that the variable points to.
    const host::Object variable = host::object_near(operand.box.begin);
    if (variable.base != operand.box.begin || variable.size != sizeof(Address)) return;
    Address pointer = 0;
    std::memcpy(&pointer, pointer_to(variable.base), sizeof pointer);
    meant = AddressSpace::instance().find(pointer);
  }
  if (meant != nullptr) meant->definedness.excuse_unwritten();
}

CopyTask::CopyTask(Call& call, const CopyRequest& request, bool is_for_graph, const ApiCall* replayed_by)
    : Task(call), request(request) {
  call.require_one_of("the direction", static_cast<int>(request.kind), copy_kinds, Error::invalid_direction);
  if (request.to.empty()) return;
  source_ = locate(*context_.machine, "source", request.from, false);
  destination_ = locate(*context_.machine, "destination", request.to, true);
  try {
    check(call, replayed_by);
  } catch (const Failure&) {
    excuse(destination_);
    throw;
  }
  const bool may_be_node = !context_.captures.empty() || is_for_graph;
  if (const Operand& on_host = pageable_side(); may_be_node && on_host.is_pageable) {
    const host::Object object = host::object_near(on_host.box.begin);
    if (object.kind == host::Object::Kind::stack) stack_variable_ = object;
  }
}

void CopyTask::check(Call& call, const ApiCall* replayed_by) {
  for (const Operand* operand : {&destination_, &source_}) {
    call.fail_on(checks::check_pitch(call.about(), *operand),
                 operand->box.rows() > 1 ? Error::invalid_pitch : Error::invalid_value);
  }
  for (const Operand* operand : {&destination_, &source_}) {
    check_operand_for_later(call, *operand);
    // Measured: a memset does reach the device's heap.
    call.fail_on(checks::check_not_device_heap(call.about(), *operand));
  }
  check_direction(call, source_, destination_, request.kind);
  if (auto finding = checks::check_no_overlap(call.about(), source_, destination_))
    context_.log.report(std::move(*finding));
  keep_to_existing_host_bytes(call, destination_, replayed_by);
  keep_to_existing_host_bytes(call, source_, replayed_by);
}

// CUDA cannot tell where pageable memory ends, so the call succeeds, and we leave out what would overrun.
void CopyTask::keep_to_existing_host_bytes(Call& call, const Operand& operand, const ApiCall* replayed_by) {
  if (!operand.is_pageable) return;
  const Box box = operand.box;
  const uint64_t existing = existing_bytes(operand);
  if (existing == box.span()) return;
  for (Finding& finding : checks::host_side_overrun(call.about(), operand, existing)) {
    if (replayed_by != nullptr && finding.kind == Kind::host_memory_error)
      checks::blame_replay(replayed_by->stack, finding);
    context_.log.report(std::move(finding));
  }
  if (operand.is_write) call.context.note_reported_pointer(box.begin + existing);
  excuse(destination_);
  for (Box* side : {&source_.box, &destination_.box}) {
    side->depth = 1;
    side->width = std::min(box.width, existing);
    side->height = existing < box.width ? 1 : std::min(box.height, ((existing - box.width) / box.pitch) + 1);
  }
}

void CopyTask::stage() {
  const auto* bytes = static_cast<const std::byte*>(pointer_to(source_.box.begin));
  staged_.assign(bytes, bytes + source_.box.span());
  source_.box.begin = address_of(staged_.data());
}

void CopyTask::reissue(Timeline& timeline) const {
  if (!source_.is_pageable && !destination_.is_pageable) return issue(timeline);
  // The host's buffer may have gone since the node was made.
  if (auto finding = checks::check_still_on_stack(work()->call, pageable_side(), stack_variable_)) {
    excuse(destination_);
    checks::blame_replay(timeline.graph_call->stack, *finding);
    return context_.log.report(std::move(*finding));
  }
  Call call = original_call();
  try {
    std::make_shared<CopyTask>(call, request, false, timeline.graph_call)->issue(timeline);
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): reported, and the rest of the graph goes on
  }
}

Progress CopyTask::advance(ActiveTask& run) const {
  if (destination_.box.empty()) return Progress::finished;
  if (!is_still_there(context_.log, *work(), source_) || !is_still_there(context_.log, *work(), destination_)) {
    excuse(destination_);
    return Progress::finished;
  }

  if (source_.is_pageable || destination_.is_pageable) context_.following_pointers_of = &work()->call;
  context_.ledger.storage().copy(destination_, source_);
  context_.following_pointers_of = nullptr;
  for (const Operand* operand : {&source_, &destination_}) {
    if (operand->allocation) run.uses.push_back(operand->use());
  }
  return Progress::finished;
}

void CopyTask::conclude() const {
  const bool has_run = !destination_.box.empty() && !(source_.allocation && source_.allocation->freed);
  if (has_run && destination_.is_on_host()) context_.results.on_copy_to_host(work()->call, source_, destination_);
  if (profile::Collector* collector = has_run ? profile::process_collector() : nullptr) {
    const bool is_upload = source_.is_on_host() && destination_.is_device_only();
    const std::string_view direction = source_.is_on_host() == destination_.is_on_host()
                                           ? (source_.is_on_host() ? "within the host" : "within the device")
                                       : source_.is_on_host() ? "to the device"
                                                              : "to the host";
    const Box& box = destination_.box;
    // The machine reads constants without leaving a trace.
    const Allocation* upload =
        is_upload && destination_.allocation->kind == MemoryKind::device ? destination_.allocation.get() : nullptr;
    const uint64_t offset = upload != nullptr ? destination_.offset() : 0;
    collector->on_copy(checks::stack_of(work()->call.stack), direction, box.width * box.rows(), upload,
                       {offset, offset + box.span()});
  }
  if (has_run && context_.inquirer) context_.inquirer->on_copy(work()->call, source_, destination_);
}

FillTask::FillTask(Call& call, const FillRequest& request) : Task(call), request(request) {
  if (request.to.empty()) return;
  destination_ = locate(*context_.machine, "destination", request.to, true);
  try {
    if (request.to.rows() > 1) call.fail_on(checks::check_pitch(call.about(), destination_));
    check_operand_for_later(call, destination_);
    call.fail_on(checks::check_reachable_from_device(call.about(), destination_, Kind::invalid_pointer));
  } catch (const Failure&) {
    excuse(destination_);
    throw;
  }
}

Progress FillTask::advance(ActiveTask& run) const {
  if (request.to.empty() || !is_still_there(context_.log, *work(), destination_)) return Progress::finished;
  context_.ledger.storage().fill(destination_, std::as_bytes(std::span(&request.value, 1)).first(request.element_size));
  run.uses.push_back(destination_.use());
  return Progress::finished;
}

// CUDA Runtime API, "API synchronization behavior". Measured: a call without `Async` also waits for managed memory.
void copy(Call& call, const CopyRequest& request, AsyncStream async) {
  const std::shared_ptr<Stream> stream = stream_for_writing(call, async, request.to);
  std::shared_ptr<CopyTask> task;
  try {
    task = std::make_shared<CopyTask>(call, request);
  } catch (const Failure&) {
    // The program counts on this wait, and its absence would be a mere consequence.
    if (!async && call.context.captures.empty()) wait_for_stream(call, *stream);
    throw;
  }
  if (async && stream->capture) return enqueue(call, *stream, task);

  if (request.to.empty()) return;
  const Operand& from = task->source();
  const Operand& to = task->destination();
  if (!async && to.is_device_only() && from.is_device_only() && to.allocation->device != from.allocation->device) {
    return enqueue_serialized(call, *stream, task, {to.allocation->device, from.allocation->device});
  }
  const bool returns_early = to.is_device_only() && (from.is_device_only() || from.is_pageable);
  const bool waits_for_end = async ? to.is_pageable || (from.is_on_host() && to.is_on_host()) : !returns_early;
  if (!async && (from.is_pageable || stream->capture)) wait_for_stream(call, *stream);
  if (from.is_pageable && !waits_for_end && !call.context.scheduler.is_idle()) task->stage();
  enqueue(call, *stream, task);
  if (waits_for_end) call.context.scheduler.wait_for(stream->timeline.clock);
}

void copy_serialized(Call& call, const CopyRequest& request, std::array<int, 2> devices) {
  const std::shared_ptr<Stream> stream = stream_for_writing(call, std::nullopt, request.to);
  const auto task = std::make_shared<CopyTask>(call, request);
  enqueue_serialized(call, *stream, task, devices);
  if (!request.to.empty() && !(task->source().is_device_only() && task->destination().is_device_only()))
    wait_for_stream(call, *stream);
}

void fill(Call& call, const FillRequest& request, AsyncStream async) {
  const std::shared_ptr<Stream> stream = stream_for_writing(call, async, request.to);
  const auto task = std::make_shared<FillTask>(call, request);
  enqueue(call, *stream, task);
  const std::shared_ptr<Allocation>& allocation = task->destination().allocation;
  if (!async && allocation && is_host_visible(allocation->kind)) wait_for_stream(call, *stream);
}

}  // namespace warpgrind::core
