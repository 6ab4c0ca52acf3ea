// Writes down what the traced threads do, from the marks in their code and from their accesses.
#include "cpu/base/addresses.h"
#include "cpu/machine/lane_access.h"
#include "cpu/probes/probes.h"
#include "model/library_code.h"

namespace warpgrind::cpu {
namespace {

std::optional<uint64_t> index_of(const Coordinates& at, Dim3 size) {
  if (at[0] >= size.x || at[1] >= size.y || at[2] >= size.z) return std::nullopt;
  return at[0] + (uint64_t{size.x} * (at[1] + (uint64_t{size.y} * at[2])));
}

class Trace final : public Probe {
 public:
  using Probe::Probe;

  void begin_block() override {
    const Launch& launch = block_.launch().launch;
    threads_.clear();
    for (size_t i = 0; i < inquiry_.threads.size(); ++i) {
      const TracedThread& asked = inquiry_.questions.traces[i];
      const std::optional<uint64_t> thread = index_of(asked.thread, launch.block);
      if (!thread || index_of(asked.block, launch.grid) != block_.index() || !is_traced(asked, *launch.kernel))
        continue;
      const Thread& traced = threads_.emplace_back(Thread{&inquiry_.threads[i], static_cast<uint32_t>(*thread)});
      note(traced, {Action::launch, nullptr, work(), block_.index(), traced.index});
      for (const Kernel::Parameter& parameter : launch.kernel->parameters) {
        if (parameter.type.sort == ElementType::Class::other || parameter.type.sort == ElementType::Class::pointer)
          continue;
        const MemoryObject variable{.size = parameter.size, .source = {.name = parameter.name, .size = parameter.size}};
        note(traced, {Action::set, nullptr, work(), block_.index(), traced.index,
                      std::make_shared<const MemoryObject>(variable), 0, parameter.type, launch.argument(parameter)});
      }
    }
  }

  bool follows(const Warp& warp) override {
    return std::ranges::any_of(threads_, [&](const Thread& thread) { return thread.warp() == warp.index(); });
  }

  void before(const Op* op, Warp& warp) override {
    for (Thread& thread : threads_) {
      if (!thread.runs_in(warp)) continue;
      const OpDetails& details = *op->details;
      if (details.is_plain_access || is_atomic_update(details))
        thread.address = address_in_lane(op, warp, thread.lane());
      if (details.notes && details.notes->mark != Mark::none) on_mark(op, warp, thread);
    }
  }

  void after(const Op* op, Warp& warp) override {
    const OpDetails& details = *op->details;
    if (!details.is_plain_access && !is_atomic_update(details)) return;
    for (Thread& thread : threads_) {
      if (thread.runs_in(warp)) on_access(op, warp, thread);
    }
  }

 private:
  struct Thread {
    ThreadLog* log = nullptr;
    uint32_t index = 0;
    Address address = 0;  // Of the access under way.
    const Site* line = nullptr;
    // By name, line of declaration and offset.
    std::map<std::tuple<std::string, uint32_t, uint64_t>, uint64_t> values;

    uint32_t warp() const { return index / warp_size; }
    uint32_t lane() const { return index % warp_size; }
    bool runs_in(const Warp& running) const { return warp() == running.index() && has_lane(running.active, lane()); }
  };

  void note(const Thread& thread, Deed made) {
    const std::lock_guard lock(inquiry_.mutex);
    thread.log->deeds.add(std::move(made), ThreadLog::kept_at_each_end);
  }

  // Unoptimised code copies a variable from register to register, which changes nothing.
  void note_if_changed(Thread& thread, Deed set) {
    const ptx::SourceVariable& variable = set.object->source;
    const auto [known, is_new] = thread.values.try_emplace({variable.name, variable.line, set.offset}, set.bits);
    if (is_new || std::exchange(known->second, set.bits) != set.bits) note(thread, std::move(set));
  }

  void on_mark(const Op* op, Warp& warp, Thread& thread) {
    const OpNotes& notes = *op->details->notes;
    const Site* site = op->details->site;
    if (notes.mark == Mark::math_call) return;
    Deed made = deed(Action::line, site, warp, thread.lane());
    if (notes.mark == Mark::line) {
      const Site* last = std::exchange(thread.line, site);
      if (last == nullptr || last->line != site->line || last->file != site->file) note(thread, std::move(made));
      return;
    }
    const Datum datum = warp.read(op->details->operand(0), thread.lane());
    made.action = notes.mark == Mark::test ? Action::test : Action::set;
    made.object = notes.object;
    made.offset = op->immediate;
    made.type = made.object ? made.object->element().part(notes.type.size, notes.type) : notes.type;
    made.bits = datum.value;
    made.is_unset = static_cast<bool>(datum.unset);
    if (notes.mark == Mark::test) return note(thread, std::move(made));
    if (!made.is_unset) note_if_changed(thread, std::move(made));
  }

  void on_access(const Op* op, Warp& warp, Thread& thread) {
    const OpDetails& details = *op->details;
    const bool is_local = addresses::is_local(thread.address);
    const bool is_store = details.is_plain_access && op->writes_memory;
    if (is_built_in(details.site) && !is_atomic_update(details)) return;
    if (addresses::is_parameter(thread.address) || (is_local && !(is_store && is_users(details.site)))) return;
    const Action action = is_local            ? Action::set
                          : is_store          ? Action::write
                          : op->writes_memory ? Action::update
                                              : Action::read;
    for (uint32_t i = 0; i < details.memory.value_count(); ++i) {
      std::optional<Deed> made = access(action, op, warp, thread.lane(), thread.address, i);
      if (!made || (is_local && made->object->source.name.empty())) return;
      Datum datum = warp.read(details.operand(is_store ? 2 + i : i), thread.lane());
      if (action == Action::update) {
        const Target target = find_target(warp, thread.address);
        datum = target.read(warp, details.site, made->offset, details.memory.access.value_width, thread.lane());
      }
      made->bits = datum.value;
      made->is_unset = static_cast<bool>(datum.unset);
      is_local ? note_if_changed(thread, std::move(*made)) : note(thread, std::move(*made));
    }
  }

  std::vector<Thread> threads_;  // Those of this block.
};

}  // namespace

std::unique_ptr<StepObserver> trace_threads(Block& block) { return std::make_unique<Trace>(block); }

}  // namespace warpgrind::cpu
