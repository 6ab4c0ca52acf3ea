#include "sample/sampler.h"

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <unordered_map>

#include "cpu/device.h"
#include "model/declarations.h"
#include "model/library_code.h"
#include "sample/rehearsal.h"

namespace warpgrind::sample {
namespace {

using Ending = LaunchResult::Ending;

// Enough for the waits of any block that its neighbours in the sample can end.
constexpr int64_t most_polls = 1 << 16;
constexpr int64_t polls_of_block = 1 << 8;

struct Record {
  std::shared_ptr<const Kernel> real;
  std::shared_ptr<LoadedModule> module;
  bool needs_the_machine = false;
  bool uses_flags = false;  // A sample has shown it to signal or wait through memory.
  History history;
  HostStack omitted_at;
};

// Keeps the real launch from repeating what its sample has said.
class SecondWatcher final : public LaunchWatcher {
 public:
  SecondWatcher(KernelWatcher& checks, const Launch& launch, const KernelFacts& facts, Rehearsal* rehearsal,
                bool was_whole)
      : checks_(checks.watch(launch, facts)), rehearsal_(rehearsal), was_whole_(was_whole) {}

  bool on_fault(const Fault& fault) override {
    Fault rest = fault;
    return (rehearsal_ != nullptr && !rehearsal_->has_news(rest)) || checks_->on_fault(rest);
  }
  void on_gap(GapReason reason, const Site* site) override {
    if (!was_whole_) checks_->on_gap(reason, site);
  }

 private:
  std::unique_ptr<LaunchWatcher> checks_;
  Rehearsal* rehearsal_;
  bool was_whole_;
};

class Sampler final : public Device, KernelWatcher {
 public:
  Sampler(Options options, KernelWatcher& checks, const MakeDevice& make_real)
      : options_(std::move(options)),
        checks_(checks),
        real_(make_real(*this)),
        machine_(cpu::make_device({.jobs = 1}, checks, real_->traits().architecture)),
        memory_(real_->storage()) {
    look_for_libraries();
  }

  const Traits& traits() const override { return real_->traits(); }
  Storage& storage() override { return options_.blocks == 0 ? real_->storage() : memory_; }
  std::shared_ptr<LoadedModule> load(ptx::Module module) override {
    return modules_.emplace_back(real_->load(std::move(module)));
  }
  std::shared_ptr<LoadedModule> load_machine_code(const void* container) override {
    return real_->load_machine_code(container);
  }
  std::unique_ptr<Execution> start(Launch launch) override;
  void finish_launches() override { real_->finish_launches(); }
  bool has_unawaited_trouble() const override { return real_->has_unawaited_trouble(); }
  void conclude() override {
    for (const Record& record : records_) {
      if (record.history.examined_blocks != record.history.blocks)
        options_.on_omissions(*record.real, record.history, record.omitted_at);
    }
  }

  TextureHandle create_texture(Texture texture, HostStack created_at) override {
    const TextureHandle handle = real_->create_texture(texture, created_at);
    if (handle != 0) cpu::add_twin(*machine_, handle, std::move(texture), std::move(created_at));
    return handle;
  }
  Allocation* destroy_texture(TextureHandle handle) override {
    real_->destroy_texture(handle);
    return machine_->destroy_texture(handle);
  }
  void encode(const TensorMap& map, std::span<std::byte, TensorMap::bytes> bytes) override {
    real_->encode(map, bytes);
  }
  TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const override { return real_->decode(bytes); }
  std::optional<int> real_attribute(int id) const override { return real_->real_attribute(id); }
  std::optional<uint32_t> real_occupancy(const Kernel& kernel, uint32_t threads,
                                         uint32_t dynamic_shared_bytes) const override {
    return real_->real_occupancy(kernel, threads, dynamic_shared_bytes);
  }
  std::shared_ptr<Allocation> heap_block_at(Address address) override { return real_->heap_block_at(address); }
  void take_samples() override { real_->take_samples(); }
  void wait_for_libraries() override {
    real_->wait_for_libraries();
    look_for_libraries();
  }
  uintptr_t create_stream_for_libraries() override { return real_->create_stream_for_libraries(); }

  bool begin_capture_of_libraries(uintptr_t stream) noexcept override {
    return real_->begin_capture_of_libraries(stream);
  }
  std::function<void()> end_capture_of_libraries(uintptr_t stream) override {
    return real_->end_capture_of_libraries(stream);
  }

 private:
  class Run;

  void look_for_libraries() {
    if (options_.are_libraries_at_work()) memory_.note_libraries();
  }
  std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) override;
  Record& record_of(const std::shared_ptr<const Kernel>& kernel);
  std::shared_ptr<const Kernel> twin_of(const Record& record);

  Options options_;
  KernelWatcher& checks_;
  std::unique_ptr<Device> real_;
  std::unique_ptr<Device> machine_;
  Unwritten memory_;
  Plan plan_{options_.blocks};
  std::vector<std::shared_ptr<LoadedModule>> modules_;
  std::unordered_map<const LoadedModule*, std::shared_ptr<LoadedModule>> twins_;
  std::deque<Record> records_;
  std::unordered_map<const Kernel*, Record*> record_of_kernel_;
  // Blocks that kernels on the CPU machine have left on its heap, where only it can reach them.
  std::map<Address, std::shared_ptr<Allocation>> heap_;
  Run* current_ = nullptr;  // Whose real launch is being started or advanced.
  uint64_t starts_ = 0;
  uint32_t real_launches_under_way_ = 0;
  bool has_omitted_ = false;
  bool may_have_missed_flags_ = false;
};

class Sampler::Run final : public Execution {
 public:
  Run(Sampler& owner, Launch launch)
      : owner_(owner), launch_(std::move(launch)), record_(owner.record_of(launch_.kernel)) {
    std::optional<Choice> choice = owner.plan_.choose(launch_, record_.history);
    const bool stays_here = record_.needs_the_machine || !owner.heap_.empty();
    if (stays_here) choice = Choice();
    if (choice) rehearse(std::move(*choice), stays_here);
    if (!held_) send();
  }

  State advance() override {
    if (held_ && rehearsal_->is_the_launch) return advance_here();
    if (held_ && has_deadlocked_) return State::finished;
    if (held_ && (held_->is_stalled_for_good() || owner_.starts_ + owner_.memory_.transfers() == held_since_))
      return State::stalled;
    if (held_) {
      drop_rehearsal();
      send();
    }
    owner_.current_ = this;
    return real_->advance();
  }

  bool polls_host_memory() const override { return active().polls_host_memory(); }
  const Site* waiting_place() const override { return active().waiting_place(); }
  bool is_stalled_for_good() const override { return active().is_stalled_for_good(); }
  void report_timeout() override { active().report_timeout(); }
  void end_as_deadlock() override {
    active().end_as_deadlock();
    has_deadlocked_ = true;
  }

  LaunchResult take_result() override {
    if (held_) return take_result_of_machine();
    LaunchResult result = real_->take_result();
    --owner_.real_launches_under_way_;
    count_blocks(rehearsal_ ? rehearsal_->finished_blocks : 0);
    result.may_have_missed_others |= result.illegal_address && !is_whole();
    if (rehearsal_) add_findings_of_sample(result);
    owner_.may_have_missed_flags_ |= record_.uses_flags && !is_whole();
    result.has_mere_spot_checks |= owner_.may_have_missed_flags_;
    return result;
  }

  std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) {
    return std::make_unique<SecondWatcher>(owner_.checks_, launch, facts, rehearsal_.get(), is_whole());
  }

 private:
  Execution& active() const { return held_ ? *held_ : *real_; }
  bool is_whole() const { return rehearsal_ && rehearsal_->finished_blocks == launch_.grid.count(); }

  // Leaves `held_` set where the launch is not to be sent, or not yet.
  void rehearse(Choice choice, bool is_the_launch) {
    const bool takes_all = choice.clusters.empty() || choice.clusters.size() == launch_.clusters().count();
    owner_.real_->finish_launches();
    launch_.on_late_result = nullptr;
    rehearsal_ = std::make_unique<Rehearsal>(*owner_.real_, owner_.memory_);
    rehearsal_->clusters = std::move(choice.clusters);
    rehearsal_->turns_left = choice.turns;
    rehearsal_->ops_left = choice.ops;
    rehearsal_->enough_blocks = choice.enough_blocks;
    rehearsal_->is_the_launch = is_the_launch;
    rehearsal_->own = std::exchange(owner_.heap_, {});
    Launch twin = launch_;
    twin.kernel = owner_.twin_of(record_);
    twin.sample = rehearsal_.get();
    held_ = owner_.machine_->start(std::move(twin));
    ++record_.history.sampled_launches;
    if (is_the_launch) return;

    rehearsal_->polls_left =
        most_polls +
        (polls_of_block *
         static_cast<int64_t>(choice.turns == INT64_MAX ? std::min<uint64_t>(launch_.grid.count(), UINT32_MAX) : 0));
    State state = held_->advance();
    // It would go on polling its private copy of the host's memory for ever.
    while (state == State::polling && !held_->polls_host_memory()) state = held_->advance();
    owner_.plan_.pay(choice.turns - rehearsal_->turns_left, choice.ops - rehearsal_->ops_left);
    held_since_ = owner_.starts_ + owner_.memory_.transfers();
    // Other work may be waiting for what the launch has written so far. So it is sent as soon as there is any.
    const bool waits_alone = takes_all && !held_->polls_host_memory() && owner_.real_launches_under_way_ == 0;
    if (state != State::stalled || !(waits_alone || held_->is_stalled_for_good()))
      drop_rehearsal(state == State::finished);
  }

  void drop_rehearsal(bool has_finished = false) {
    sampled_ = held_->take_result();
    held_.reset();
    if (!has_finished) sampled_.ending = Ending::abandoned;
    record_.uses_flags |=
        !is_library_kernel(launch_) && std::ranges::any_of(sampled_.footprints, [&](const Footprint& footprint) {
          return footprint.strong_reads.decides || (sampled_.has_fences && footprint.strong_writes.site != nullptr);
        });
  }

  void send() {
    ++owner_.starts_;
    ++owner_.real_launches_under_way_;
    owner_.current_ = this;
    real_ = owner_.real_->start(launch_);
  }

  State advance_here() {
    const State state = held_->advance();
    if (state != State::finished && held_->polls_host_memory())
      throw std::runtime_error("a kernel that had to run on the CPU waits for the host; check it with `--device cpu`");
    return state;
  }

  LaunchResult take_result_of_machine() {
    LaunchResult result = held_->take_result();
    if (result.ending == Ending::abandoned) {
      throw std::runtime_error("a kernel that launches others uses the GPU's heap; check it with `--device cpu`");
    }
    rehearsal_->translate(result, Rehearsal::Writes::are_made);
    std::erase_if(rehearsal_->own, [](const auto& entry) { return entry.second->freed.load(); });
    if (rehearsal_->is_the_launch) owner_.heap_.merge(rehearsal_->own);
    record_.history.examined_blocks += launch_.grid.count();
    return result;
  }

  void count_blocks(uint64_t examined) {
    record_.history.examined_blocks += examined;
    if (is_whole()) return;
    owner_.memory_.note_unseen_writes();
    if (record_.omitted_at.empty()) record_.omitted_at = launch_.launched_at;
    if (!std::exchange(owner_.has_omitted_, true)) owner_.options_.on_first_omission();
  }

  void add_findings_of_sample(LaunchResult& result) {
    // A block that was cut short might yet have overwritten a wrong value.
    const bool has_finished = sampled_.ending == Ending::completed && !result.is_device_lost;
    rehearsal_->translate(sampled_, has_finished ? Rehearsal::Writes::are_noted : Rehearsal::Writes::are_dropped);
    if (!sampled_.footprints.empty()) {
      result.footprints = std::move(sampled_.footprints);
      result.has_mere_spot_checks = false;
    }
    result.has_fences = sampled_.has_fences;
    result.missed = std::move(sampled_.missed);
    result.may_have_missed_others |= sampled_.may_have_missed_others;
  }

  Sampler& owner_;
  Launch launch_;
  Record& record_;
  std::unique_ptr<Rehearsal> rehearsal_;
  std::unique_ptr<Execution> held_;  // On the CPU machine.
  uint64_t held_since_ = 0;
  bool has_deadlocked_ = false;
  LaunchResult sampled_;
  std::unique_ptr<Execution> real_;
};

std::unique_ptr<Execution> Sampler::start(Launch launch) {
  ++starts_;
  // The framework tells what its own kernels have written.
  if (launch.kernel->machine_code) return real_->start(std::move(launch));
  return std::make_unique<Run>(*this, std::move(launch));
}

std::unique_ptr<LaunchWatcher> Sampler::watch(const Launch& launch, const KernelFacts& facts) {
  return launch.kernel->machine_code ? checks_.watch(launch, facts) : current_->watch(launch, facts);
}

Record& Sampler::record_of(const std::shared_ptr<const Kernel>& kernel) {
  Record*& record = record_of_kernel_[kernel.get()];
  if (record != nullptr) return *record;
  const auto module = std::ranges::find(modules_.rbegin(), modules_.rend(), kernel,
                                        [&](const auto& each) { return each->kernel(kernel->symbol); });
  const auto& declarations = dynamic_cast<const Declarations&>(**module);
  const uint32_t index = *declarations.kernel_index(kernel->symbol);
  // A later sample could not follow pointers into the real device's heap.
  const bool keeps_heap_here = options_.blocks == INT64_MAX && declarations.may_call(index, "malloc");
  const bool needs_the_machine = keeps_heap_here || !declarations.kernels_launched_by(index).empty();
  return *(record = &records_.emplace_back(Record{kernel, *module, needs_the_machine}));
}

std::shared_ptr<const Kernel> Sampler::twin_of(const Record& record) {
  std::shared_ptr<LoadedModule>& twin = twins_[record.module.get()];
  if (!twin) twin = cpu::load_twin(dynamic_cast<const Declarations&>(*record.module).source(), *record.module);
  return twin->kernel(record.real->symbol);
}

}  // namespace

std::unique_ptr<Device> make_device(Options options, KernelWatcher& watcher, const MakeDevice& make_real) {
  return std::make_unique<Sampler>(std::move(options), watcher, make_real);
}

}  // namespace warpgrind::sample
