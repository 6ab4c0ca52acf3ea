#include "rig.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>

#include "checks/kernel/watcher.h"
#include "ptx/parser.h"

// Kernels that race on purpose make the workers race on the kernel's own bytes. Only what moves those is exempt.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "race_top:copy_values\nrace_top:GlobalAccess::store_now\nrace_top:moves-inl.h\n";
}

namespace warpgrind::test {
namespace {

constexpr const char* preamble = R"(
.visible .entry k(.param .u64 buffer) {
  .reg .b32 %t, %b, %r<16>;
  .reg .b64 %out, %mine, %d<16>;
  .reg .pred %p<8>;
  .loc 1 1 0
  ld.param.u64 %out, [buffer];
  mov.u32 %t, %tid.x;
  mov.u32 %b, %ctaid.x;
  { .reg .b32 %i; mov.u32 %i, %ntid.x; mad.lo.u32 %i, %b, %i, %t; mul.wide.u32 %mine, %i, 4; }
  add.s64 %mine, %out, %mine;
)";

cpu::Options verifying(cpu::Options options) {
  options.verifies_ir = true;
  return options;
}

struct Observer final : LaunchObserver {
  Observer(const Launch& launch, ObservingWatcher::MakeBlockObserver make, bool needs_all)
      : launch(launch), make(std::move(make)), needs_all(needs_all) {}
  bool needs_every_access() const override { return needs_all; }
  std::unique_ptr<BlockObserver> observe_blocks() override { return make(launch); }

  const Launch& launch;
  ObservingWatcher::MakeBlockObserver make;
  bool needs_all;
};

struct NoFaults final : LaunchWatcher {
  bool on_fault(const Fault& fault) override {
    ADD_FAILURE() << "fault " << fault.what.index();
    return true;
  }
};

}  // namespace

std::unique_ptr<LaunchWatcher> ObservingWatcher::watch(const Launch& launch, const KernelFacts& /*facts*/) {
  auto watcher = std::make_unique<NoFaults>();
  for (const auto& [make, needs_all] : makers_)
    watcher->observers.add(std::make_unique<Observer>(launch, make, needs_all));
  return watcher;
}

Rig::Rig(const cpu::Options& options, KernelWatcher* watcher)
    : checks_(checks::watch_kernels(*this)),
      device_(cpu::make_device(verifying(options), watcher != nullptr ? *watcher : *checks_)),
      buffer_(AddressSpace::instance().allocate({.size = sizeof(uint32_t) * buffer_words, .source = {.name = "out"}})) {
  std::memset(buffer_->data, 0, buffer_->size);
  buffer_->definedness.define({0, buffer_->size});
}

Rig::~Rig() { AddressSpace::instance().release(*buffer_); }

LaunchResult Rig::run(uint32_t blocks, uint32_t threads, const std::string& body, const std::string& declarations) {
  const std::string text = ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"k.cu\"\n" + declarations +
                           preamble + body + "\nret;\n}\n";
  Launch launch{.kernel = device_->load(ptx::parse(text))->kernel("k"),
                .grid = {blocks},
                .block = {threads},
                .resident_blocks = resident_blocks};
  launch.arguments.resize(sizeof(Address));
  std::memcpy(launch.arguments.data(), &buffer_->base, sizeof(Address));
  const auto execution = device_->start(launch);
  for (Execution::State state{}; (state = execution->advance()) != Execution::State::finished;) {
    if (state == Execution::State::stalled) execution->end_as_deadlock();
  }
  return execution->take_result();
}

std::vector<uint32_t> Rig::words(size_t count, size_t first) const {
  const auto* begin = reinterpret_cast<const uint32_t*>(buffer_->data) + first;
  return {begin, begin + count};
}

std::set<std::string> Rig::kinds() const {
  std::set<std::string> names;
  for (const Finding& finding : findings_) names.emplace(name_of(finding.kind));
  return names;
}

void Rig::report(Finding finding) {
  const std::lock_guard lock(mutex_);
  findings_.push_back(std::move(finding));
}

uint32_t seed_count(uint32_t usual) {
  const char* wanted = std::getenv("WARPGRIND_TEST_SEEDS");
  return wanted != nullptr ? std::strtoul(wanted, nullptr, 10) : usual;
}

std::vector<cpu::Options> all_settings() {
  std::vector<cpu::Options> settings{{.jobs = 1},
                                     {.jobs = 1, .optimize = false},
                                     {.jobs = 1, .fast_access = false},
                                     {.jobs = 1, .hurries_shortcuts = true}};
  for (const cpu::SimdLevel level : {cpu::SimdLevel::avx2, cpu::SimdLevel::baseline}) {
    if (level < cpu::best_simd_level()) settings.push_back({.jobs = 1, .simd = level, .hurries_shortcuts = true});
  }
  return settings;
}

}  // namespace warpgrind::test
