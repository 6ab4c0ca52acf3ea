#include "checks/inquiries/inquirer.h"

#include <fmt/ranges.h>

#include <bit>
#include <cstring>

#include "checks/kernel/phrases.h"
#include "memory/address_space.h"
#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind::checks {
namespace {

// Most buffers that no kernel shows the type of hold `int` or `float`.
constexpr uint32_t assumed_size = 4;

ObjectName name_of(const MemoryObject& object) { return {object.source.name, stack_of(object.allocated_at)}; }

// `[3][5]`, and the place in that element where the value is only a part of it.
std::string element_of(const Deed& deed, uint32_t element_size) {
  const uint64_t size = element_size != 0 ? element_size : deed.type.size;
  MemoryObject typed = *deed.object;
  typed.given_as.size = size;
  const std::string element = element_text(typed, "", static_cast<int64_t>(deed.offset), {}).str();
  return deed.type.size < size ? fmt::format("{} at byte {}", element, deed.offset % size) : element;
}

// `type` is that of the elements, where the deed's object does not know it.
Step step_of(const Deed& deed, ElementType type = {}) {
  const std::optional<Launch>& launch = deed.work->launch;
  Step step{deed.action, launch ? stack_of(deed.site) : stack_of(deed.work->call.stack)};
  if (deed.object) {
    if (deed.object->element().size != 0) type = deed.object->element();
    step.object = name_of(*deed.object);
    step.element = element_of(deed, type.size);
  }
  const ElementType shown = launch ? deed.type : type.part(deed.type.size, deed.type);
  if (shown.size != 0) step.value = deed.is_unset ? "uninitialized" : value_text(shown, deed.bits);
  step.actor = launch ? kernel_name(*launch).str() : std::string(deed.work->call.name);
  if (!launch) return step;
  step.launch = launch->number;
  step.launched_at = stack_of(launch->launched_at);
  if (deed.action == Action::launch) step.stack = step.launched_at;
  step.block = std::bit_cast<Coordinates>(launch->grid.at(deed.block));
  step.thread = std::bit_cast<Coordinates>(launch->block.at(deed.thread));
  return step;
}

std::vector<Step> steps_of(const Deeds& deeds, ElementType type = {}) {
  std::vector<Step> steps;
  steps.reserve(deeds.first.size() + deeds.last.size());
  for (const Deed& deed : deeds.first) steps.push_back(step_of(deed, type));
  for (const Deed& deed : deeds.last) steps.push_back(step_of(deed, type));
  if (deeds.left_out != 0) steps[deeds.first.size()].left_out_before = deeds.left_out;
  return steps;
}

Answer answer_for(const WatchedElement& watch, const ElementLog& log) {
  const MemoryObject& object = *log.object;
  const uint32_t size = log.type.size != 0 ? log.type.size : assumed_size;
  Answer answer{.object = name_of(object), .parameters = {log.parameters.begin(), log.parameters.end()}};
  const auto writes = log.writes.find(size);
  if (writes != log.writes.end()) {
    answer.steps = steps_of(writes->second.deeds, log.type.size != 0 ? log.type : ElementType{.size = size});
    for (const Deed& source : writes->second.sources)
      answer.steps.insert(answer.steps.end() - (answer.steps.empty() ? 0 : 1), step_of(source));
    answer.has_more_sources = writes->second.has_more_sources;
  } else if (!offset_of(watch, object, size)) {
    answer.misfit = object.source.dimensions.size() > 1
                        ? fmt::format("has {} elements", fmt::join(object.source.dimensions, " by "))
                        : fmt::format("has {}, with one index", warpgrind::counted(object.size / size, "element"));
  }
  return answer;
}

}  // namespace

void Inquirer::on_allocated(const Allocation& allocation) {
  const std::lock_guard lock(inquiry_.mutex);
  if (!inquiry_.questions.watches.empty()) inquiry_.logs_of(allocation);
}

void Inquirer::on_launch(Launch& launch) {
  launch.inquiry = &inquiry_;
  launch.number = ++launches_;
  const std::lock_guard lock(inquiry_.mutex);
  for (ThreadLog& log : inquiry_.threads) log.kernels[launch.kernel->name] = {launch.grid, launch.block};
  if (inquiry_.questions.watches.empty()) return;
  for (const Kernel::Parameter& parameter : launch.kernel->parameters) {
    const Allocation* buffer =
        parameter.name.empty() ? nullptr : AddressSpace::instance().find(launch.argument(parameter));
    if (buffer == nullptr || buffer->base != launch.argument(parameter)) continue;
    for (ElementLog& log : inquiry_.logs_of(*buffer)) log.parameters.insert(parameter.name);
  }
}

void Inquirer::on_finished(const Occurrence& occurrence, std::span<const MemoryUse> uses) {
  if (inquiry_.questions.nans) follow_numbers(occurrence, uses);
  if (occurrence.work->launch || inquiry_.questions.watches.empty()) return;
  const std::lock_guard lock(inquiry_.mutex);
  for (const MemoryUse& use : uses) {
    if (use.is_write && !use.allocation->freed && use.allocation->data != nullptr) note_written(occurrence, use);
  }
}

void Inquirer::note_written(const Occurrence& occurrence, const MemoryUse& use) {
  constexpr std::array<uint32_t, 8> likely_sizes = {1, 2, 4, 8, 12, 16, 24, 32};
  const Allocation& buffer = *use.allocation;
  std::vector<ElementLog>& logs = inquiry_.logs_of(buffer);
  for (size_t i = 0; i < logs.size(); ++i) {
    ElementLog& log = logs[i];
    for (const uint32_t size : log.type.size != 0 ? std::span<const uint32_t>(&log.type.size, 1) : likely_sizes) {
      const std::optional<uint64_t> offset = offset_of(inquiry_.questions.watches[i], buffer, size);
      if (!offset || *offset >= use.extent.end || *offset + size <= use.extent.begin) continue;
      if (use.bytes && !use.bytes->first_overlap(ByteRange{*offset, *offset + size})) continue;
      Deed copy{.action = Action::copy,
                .work = occurrence.work,
                .object = log.object,
                .offset = *offset,
                .type = {.size = std::min(size, 8U)}};
      std::memcpy(&copy.bits, buffer.data + *offset, copy.type.size);
      copy.is_unset = !buffer.definedness.is_defined({*offset, *offset + copy.type.size});
      ElementLog::Writes& writes = log.writes[size];
      writes.deeds.add(std::move(copy), ElementLog::kept_at_each_end);
      writes.sources.clear();
      writes.has_more_sources = false;
    }
  }
}

std::vector<Answer> Inquirer::answers() const {
  const Questions& questions = inquiry_.questions;
  std::vector<Answer> answers;
  for (const auto& [key, logs] : inquiry_.elements) {
    for (uint32_t i = 0; i < logs.size(); ++i)
      answers.emplace_back(answer_for(questions.watches[i], logs[i])).question = i;
  }
  for (uint32_t i = 0; i < questions.traces.size(); ++i) {
    const ThreadLog& log = inquiry_.threads[i];
    const auto question = static_cast<uint32_t>(questions.watches.size() + i);
    if (!log.deeds.first.empty()) answers.push_back({.question = question, .steps = steps_of(log.deeds)});
    for (const auto& [kernel, shape] : log.kernels) {
      const auto& [grid, block] = shape;
      answers.push_back({.question = question,
                         .object = {without_versioned_scopes(kernel)},
                         .misfit = fmt::format("ran with {},{},{} blocks of {},{},{} threads", grid.x, grid.y, grid.z,
                                               block.x, block.y, block.z)});
    }
  }
  return answers;
}

}  // namespace warpgrind::checks
