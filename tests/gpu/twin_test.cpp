// Runs a kernel on the CPU machine twice: as written, and instrumented. The instrumented one must make no bad access
// itself, and its messages must give the findings that the machine gives for the original.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "checks/kernel/watcher.h"
#include "cpu/device.h"
#include "gpu/instrument/check_plan.h"
#include "gpu/instrument/counted_loop.h"
#include "gpu/messages.h"
#include "gpu/object_table.h"
#include "memory/address_space.h"
#include "ptx/parser.h"

namespace warpgrind::gpu {
namespace {

using testing::IsEmpty;

constexpr uint32_t words = 256;
constexpr uint32_t kernel_index = 1;

// The body finds `%data`, which holds 256 words, and `%cell`, which holds the pointer `%data` and then `%other`. Each
// of its lines is a line of source.
std::string kernel_with(const std::string& body) {
  std::string text = R"(.version 8.0
.target sm_80
.address_size 64
.file 1 "k.cu"
.shared .align 16 .b8 left[128];
.shared .align 16 .b8 right[128];
.func poke(.param .b64 where) {
.reg .b64 %where;
.loc 1 100 0
ld.param.b64 %where, [where]; st.u32 [%where], 1;
ret;
}
.visible .entry k(.param .u64 data, .param .u64 cell, .param .u32 n) {
.reg .b32 %t, %n, %r<8>; .reg .b64 %data, %cell, %d<8>; .reg .pred %p;
ld.param.u64 %data, [data]; ld.param.u64 %cell, [cell]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x;
)";
  int line = 0;
  for (const char character : "\n" + body) {
    text += character == '\n' ? fmt::format("\n.loc 1 {} 0\n", ++line) : std::string(1, character);
  }
  return text + "\nret;\n}\n";
}

class Findings final : public FindingSink {
 public:
  void note(Gap /*gap*/) override {}
  Ticket hold(Finding /*finding*/) override { return no_ticket; }
  void withdraw(Ticket /*ticket*/) override {}
  void report(Finding finding) override {
    if (!wants(finding.kind)) return;
    counts[fmt::format("{}: {}", finding.stack.empty() ? 0 : finding.stack[0].line, finding.message.str())] +=
        finding.count;
  }
  bool wants(Kind kind) const override { return kind != Kind::data_race && kind != Kind::same_value_race; }

  std::map<std::string, uint64_t> counts;
};

class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    for (const auto& allocation : all_) AddressSpace::instance().release(*allocation);
  }

  Allocation& zeroed(uint64_t size, const std::string& name = "") {
    Allocation& made = *all_.emplace_back(AddressSpace::instance().allocate({.size = size, .source = {.name = name}}));
    made.definedness.define({0, size});
    return made;
  }

 private:
  std::vector<std::shared_ptr<Allocation>> all_;
};

template <class T>
void append(std::vector<std::byte>& bytes, const T& value) {
  const auto added = std::as_bytes(std::span(&value, 1));
  bytes.resize((bytes.size() + alignof(T) - 1) / alignof(T) * alignof(T));
  bytes.insert(bytes.end(), added.begin(), added.end());
}

std::set<int> lines_of(const std::map<std::string, uint64_t>& counts) {
  std::set<int> lines;
  for (const auto& [text, count] : counts) lines.insert(std::stoi(text));
  return lines;
}

class Twins {
 public:
  explicit Twins(const std::string& body)
      : source_(ptx::parse(kernel_with(body))),
        code_(instrument({source_, 0, table_.base, {}, probes_}, kernel_index)),
        original_(device_->load(source_.source())->kernel("k")),
        instrumented_(device_->load(ptx::parse(code_.text("")))->kernel("k")) {
    ObjectTable objects;
    for (const Allocation* object : {&data_, &other_, &cell_}) {
      for (const uint32_t index : objects.add({object->base, object->base + object->size})) {
        std::memcpy(table_.data + (index * sizeof(Bounds)), &objects.entries()[index], sizeof(Bounds));
      }
    }
    std::memcpy(cell_.data, std::array{data_.base, other_.base}.data(), cell_.size);
  }

  // Gives whether there were findings. The kernel's `%data` lies `shift` bytes into its buffer.
  bool compare(uint32_t n, int64_t shift = 0) {
    SCOPED_TRACE(fmt::format("n = {}, shift = {}", static_cast<int32_t>(n), shift));
    Launch launch{.kernel = original_, .block = {32}};
    append(launch.arguments, data_.base + shift);
    append(launch.arguments, cell_.base);
    append(launch.arguments, n);
    const std::vector<std::byte> expected_data = run(launch);
    const auto expected = std::exchange(machine_findings_.counts, {});

    Memory own;
    const Allocation& log = own.zeroed(1 << 16);
    const Allocation& fault_counts = own.zeroed(fault_counter_count * sizeof(FaultCount));
    const Allocation& context = own.zeroed(sizeof(Context));
    const Context given{.table = table_.base, .faults = {log.base, log.size}, .fault_counts = fault_counts.base};
    std::memcpy(context.data, &given, sizeof given);
    Launch checked = launch;
    checked.kernel = instrumented_;
    append(checked.arguments, context.base);
    for (const Bounds& bounds : bounds_for(code_.hints, launch.arguments)) append(checked.arguments, bounds);
    const std::vector<std::byte> actual_data = run(checked);
    EXPECT_THAT(std::exchange(machine_findings_.counts, {}), IsEmpty());

    Findings actual;
    {
      const KernelFacts facts;
      const auto checks = checks::watch_kernels(actual);
      const auto watcher = checks->watch(launch, facts);
      MessageReader(probes_, {}, launch, [&](const Fault& fault) { watcher->on_fault(fault); })
          .read_faults({log.data, log.size},
                       {reinterpret_cast<const FaultCount*>(fault_counts.data), fault_counter_count});
    }
    if (compares_only_lines) {
      EXPECT_EQ(lines_of(actual.counts), lines_of(expected));
    } else {
      EXPECT_EQ(actual.counts, expected);
    }
    EXPECT_TRUE(!expected.empty() || actual_data == expected_data);
    return !expected.empty();
  }

  // The machine takes a tile or a partial copy word by word, and so may name another element.
  bool compares_only_lines = false;

  // How many comparisons with bounds the fast copy makes.
  size_t checks() const {
    size_t count = 0;
    for (const Stretch& stretch : stretches()) {
      for (const auto& [point, checks] : stretch.points) count += checks.size();
    }
    return count;
  }

  size_t counted_loops() const { return plan_counted_loops(function(), stretches()).size(); }

 private:
  const ptx::Function& function() const { return source_.source().functions[kernel_index]; }
  std::vector<Stretch> stretches() const {
    return plan_checks(function(), Provenances(source_, function(), source_.describe_kernel(kernel_index)));
  }

  std::vector<std::byte> run(const Launch& launch) {
    for (uint32_t i = 0; i < words; ++i) std::memcpy(data_.data + (4 * i), &i, sizeof i);
    data_.definedness.define({0, data_.size});
    const auto execution = device_->start(launch);
    while (execution->advance() != Execution::State::finished) {
    }
    return {data_.data, data_.data + data_.size};
  }

  Memory memory_;
  Allocation& data_ = memory_.zeroed(4 * words, "data");
  Allocation& other_ = memory_.zeroed(64, "other");
  Allocation& cell_ = memory_.zeroed(2 * sizeof(Address), "cell");
  Allocation& table_ = memory_.zeroed(table_entries * sizeof(Bounds));
  Findings machine_findings_;
  std::unique_ptr<KernelWatcher> checks_ = checks::watch_kernels(machine_findings_);
  std::unique_ptr<Device> device_ = cpu::make_device({.jobs = 1}, *checks_);
  Declarations source_;
  Probes probes_;
  Instrumented code_;
  std::shared_ptr<const Kernel> original_;
  std::shared_ptr<const Kernel> instrumented_;
};

// Gives the values of `n` that are faults.
std::set<int32_t> faults_among(Twins& twins, std::initializer_list<int32_t> values) {
  std::set<int32_t> faults;
  for (const int32_t n : values) {
    if (twins.compare(n)) faults.insert(n);
  }
  return faults;
}

TEST(Twins, ConstantOffsetsShareACheck) {
  Twins twins(R"(add.s32 %r0, %t, %n; mul.wide.s32 %d0, %r0, 4; add.s64 %d1, %data, %d0;
    ld.global.u32 %r1, [%d1+8];
    ld.global.u32 %r2, [%d1+-4];
    add.s64 %d2, %d1, 128; st.global.u32 [%d2], %t;)");
  EXPECT_EQ(twins.checks(), 1);
  EXPECT_EQ(faults_among(twins, {0, 1, 192, 193, 223}), (std::set{0, 193, 223}));
  EXPECT_TRUE(twins.compare(1, 2));
  EXPECT_FALSE(twins.compare(101, -400));
  // So far off that the pointer alone names no buffer.
  EXPECT_FALSE(twins.compare(1 << 28, 4 - (int64_t{1} << 30)));
}

TEST(Twins, APointerMayComeFromSeveralSortsOfSource) {
  Twins twins(R"(setp.eq.s32 %p, %n, -1000; mov.u64 %d1, %data; @%p mov.u64 %d1, 0;
    add.s32 %r0, %t, %n; mul.wide.s32 %d2, %r0, 4; add.s64 %d0, %d1, %d2; @%p mov.u64 %d0, 0;
    st.global.u32 [%d0], %t;)");
  EXPECT_EQ(faults_among(twins, {0, 224, 225}), (std::set{225}));
}

TEST(Twins, AMergedIndexMayWrap) {
  Twins twins(R"(add.s32 %r0, %t, %n; mul.wide.u32 %d0, %r0, 4; add.s64 %d0, %data, %d0;
    ld.global.u32 %r1, [%d0];
    add.s32 %r2, %r0, -32; mul.wide.u32 %d1, %r2, 4; add.s64 %d1, %data, %d1; ld.global.u32 %r1, [%d1];
    add.s32 %r2, %r0, 64; mul.wide.u32 %d1, %r2, 4; add.s64 %d1, %data, %d1; st.global.u32 [%d1], %t;)");
  EXPECT_EQ(twins.checks(), 1);
  EXPECT_EQ(faults_among(twins, {31, 32, 160, 161}), (std::set{31, 161}));
  // The lowest index is in bounds only because of the shift, and the others have wrapped.
  EXPECT_TRUE(twins.compare(0, -(int64_t{1} << 34) + 128));
}

TEST(Twins, AStridedRunIsCheckedAtItsEnds) {
  Twins twins(R"(mul.wide.s32 %d0, %n, 4; add.s64 %d1, %data, 512; bar.sync 0;
    ld.global.u32 %r0, [%d1];
    add.s64 %d2, %d1, %d0; ld.global.u32 %r0, [%d2];
    add.s64 %d3, %d2, %d0; ld.global.u32 %r0, [%d3];
    add.s64 %d4, %d3, %d0; ld.global.u32 %r0, [%d4];)");
  EXPECT_EQ(twins.checks(), 2);
  EXPECT_EQ(faults_among(twins, {-43, -42, 0, 42, 43, 64}), (std::set{-43, 43, 64}));
}

TEST(Twins, AnAddressThatDependsOnALoadIsCheckedAfterIt) {
  Twins twins(R"(mul.wide.u32 %d0, %t, 4; add.s64 %d1, %data, %d0;
    ld.global.u32 %r0, [%d1];
    add.s32 %r0, %r0, %n; mul.wide.s32 %d2, %r0, 4; add.s64 %d1, %data, %d2;
    atom.global.add.u32 %r1, [%d1], 5;)");
  EXPECT_EQ(faults_among(twins, {-1, 32, 224, 225}), (std::set{-1, 225}));
}

TEST(Twins, LoadedAndChosenPointers) {
  Twins twins(R"(ld.global.v2.u64 {%d0, %d1}, [%cell]; mul.wide.s32 %d2, %n, 8;
    add.s64 %d3, %d0, %d2; st.u64 [%d3], %d2;
    setp.lt.u32 %p, %t, 8; selp.b64 %d4, %d0, %d1, %p; add.s64 %d5, %d4, %d2; ld.global.u8 %r0, [%d5+7];)");
  EXPECT_EQ(faults_among(twins, {-1, 0, 7, 8}), (std::set{-1, 8}));
}

TEST(Twins, AGuardedAccessCountsOnlyWhereItRuns) {
  Twins twins(R"(setp.ge.u32 %p, %t, %n; mul.wide.u32 %d0, %t, 64; add.s64 %d1, %data, %d0;
    @!%p st.global.v4.u32 [%d1], {%t, %t, %t, %t};)");
  EXPECT_EQ(faults_among(twins, {0, 16, 17}), (std::set{17}));
}

TEST(Twins, APointerThatAdvancesInALoop) {
  Twins twins(R"(mul.wide.u32 %d0, %t, 4; add.s64 %d1, %data, %d0;
    again: st.global.u32 [%d1], %n;
    add.s64 %d1, %d1, 128; add.s32 %n, %n, -1; setp.gt.s32 %p, %n, 0; @%p bra again;)");
  EXPECT_EQ(twins.counted_loops(), 1);
  EXPECT_EQ(faults_among(twins, {-5, 0, 1, 8, 9, 10}), (std::set{9, 10}));
}

TEST(Twins, ACountedLoopEndsWhereItsOwnTestSays) {
  // With `n` as the bound, the last value for which each stores at most eight times.
  const std::map<std::string, int32_t> last_good = {
      {"add.s32 %r0, %r0, 3; setp.lt.s32 %p, %r0, %n; @%p", 24},
      {"add.s32 %r0, %r0, 3; setp.le.u32 %p, %r0, %n; @%p", 23},
      {"add.s32 %r0, %r0, 3; setp.gt.s32 %p, %r0, %n; @!%p", 23},
      {"setp.gt.s32 %p, %n, %r0; add.s32 %r0, %r0, 3; @%p", 21},
      {"add.s32 %r0, %r0, 1; setp.eq.b32 %p, %r0, %n; @!%p", 8},
      {"sub.s32 %n, %n, 2; setp.ge.s32 %p, %n, 0; @%p", 15},
      {"add.s64 %d3, %d3, 5; setp.lo.u64 %p, %d3, %d2; @%p", 40},
  };
  for (const auto& [ending, n] : last_good) {
    SCOPED_TRACE(ending);
    Twins twins(R"(mad.wide.u32 %d1, %t, 4, %data; mov.u32 %r0, 0; mov.u64 %d3, 0; cvt.u64.u32 %d2, %n;
      again: st.global.u32 [%d1], %r0; add.s64 %d1, %d1, 128;)" +
                ending + " bra again;");
    EXPECT_EQ(twins.counted_loops(), 1);
    EXPECT_EQ(faults_among(twins, {1, n - 1, n, n + 1}), (std::set{n + 1}));
  }
}

// It then has to come round, which takes thousands of turns.
TEST(Twins, ACounterMayJumpOverItsBound) {
  Twins twins(R"(mov.u64 %d1, %data; mov.u32 %r0, 0;
    again: ld.global.u32 %r1, [%d1];
    add.s64 %d1, %d1, 4; add.s32 %r0, %r0, 0xC0000; setp.ne.s32 %p, %r0, %n; @%p bra again;)");
  EXPECT_EQ(twins.counted_loops(), 1);
  EXPECT_EQ(faults_among(twins, {0x48'0000, 0x4C'0000}), (std::set{0x4C'0000}));
}

TEST(Twins, AStrideMayBeKnownOnlyAtRunTime) {
  Twins twins(R"(cvt.s64.s32 %d0, %n; add.s64 %d1, %data, 512; mov.u32 %r0, 5;
    again: ld.global.u32 %r1, [%d1];
    add.s64 %d1, %d1, %d0; add.s32 %r0, %r0, -1; setp.ne.s32 %p, %r0, 0; @%p bra again;)");
  EXPECT_EQ(twins.counted_loops(), 1);
  // With a stride of 1, only the turns in the middle are misaligned.
  EXPECT_EQ(faults_among(twins, {-132, -128, 0, 1, 124, 128}), (std::set{-132, 1, 128}));
}

TEST(Twins, AnAddressMayComeRoundToItsArrayAgain) {
  Twins shared(R"(mov.u32 %r1, left; mov.u32 %r0, 0;
    again: st.shared.u32 [%r1], %t;
    add.s32 %r1, %r1, %n; add.s32 %r0, %r0, 1; setp.lt.s32 %p, %r0, 5; @%p bra again;)");
  shared.compares_only_lines = true;
  EXPECT_EQ(shared.counted_loops(), 1);
  EXPECT_EQ(faults_among(shared, {28, 32, 1 << 30}), (std::set{32, 1 << 30}));

  Twins global(R"(cvt.s64.s32 %d0, %n; shl.b64 %d0, %d0, 32; mov.u64 %d1, %data; mov.u32 %r0, 0;
    again: st.global.u32 [%d1], %t;
    add.s64 %d1, %d1, %d0; add.s32 %r0, %r0, 1; setp.lt.s32 %p, %r0, 5; @%p bra again;)");
  global.compares_only_lines = true;
  EXPECT_EQ(faults_among(global, {0, 1 << 30}), (std::set{1 << 30}));
}

// A loop of a few turns that loads and stores at even strides, with its steps in any order.
std::string random_loop(std::mt19937& random) {
  const auto between = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  const bool is_rising = between(0, 1) == 1;
  const bool is_negated = between(0, 1) == 1;
  const char* relation = (is_rising != is_negated ? std::array{"lt", "le"} : std::array{"gt", "ge"})[between(0, 1)];
  std::vector<std::string> steps = {
      fmt::format("ld.global.u32 %r1, [%d1+{}];", 4 * between(-2, 2)),
      fmt::format("ld.global.u32 %r2, [%d1+{}];", 4 * between(-2, 2)),
      fmt::format("st.shared.u32 [%r3+{}], %t;", 4 * between(-2, 2)),
      "add.s64 %d1, %d1, %d0;",
      fmt::format("add.s32 %r3, %r3, {};", 4 * between(-2, 2)),
      fmt::format("add.s32 %r0, %r0, {};", (is_rising ? 1 : -1) * between(1, 3)),
      fmt::format("setp.{}.s32 %p, %r0, %n;", relation),
  };
  std::ranges::shuffle(steps, random);
  return fmt::format(
      "mad.wide.u32 %d1, %t, 4, %data; add.s64 %d1, %d1, 448; mov.u64 %d0, {}; mov.u32 %r0, 0;"
      "mov.u32 %r3, left; add.s32 %r3, %r3, 64;\nagain: {}\n@{}%p bra again;",
      4 * between(-20, 20), fmt::join(steps, "\n"), is_negated ? "!" : "");
}

TEST(Twins, GeneratedLoops) {
  std::map<bool, int> runs_by_fault;
  for (uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const std::string loop = random_loop(random);
    SCOPED_TRACE(loop);
    Twins twins(loop);
    twins.compares_only_lines = true;
    EXPECT_EQ(twins.counted_loops(), 1);
    for (int32_t n = -18; n <= 18; ++n) ++runs_by_fault[twins.compare(n)];
  }
  EXPECT_GT(runs_by_fault[true], 100);
  EXPECT_GT(runs_by_fault[false], 100);
}

TEST(Twins, ALoopIsNotCountedUnlessAllMovesEvenly) {
  for (const std::string move :
       {"add.s64 %d2, %d2, 4; add.s64 %d1, %d1, %d2;",
        "ld.global.u32 %r1, [%data+16]; cvt.u64.u32 %d2, %r1; add.s64 %d1, %d1, %d2;",
        "setp.gt.s32 %p, %r0, 3; @%p add.s64 %d1, %d1, 4;", "mul.wide.s32 %d2, %r0, 4; add.s64 %d1, %data, %d2;",
        "add.s64 %d1, %d1, 4; shr.u32 %r1, %r0, 9; add.s32 %r0, %r0, %r1;"}) {
    SCOPED_TRACE(move);
    Twins twins("mov.u64 %d1, %data; mov.u64 %d2, 0; mov.u32 %r0, 0;\nagain: ld.global.u32 %r2, [%d1];\n" + move +
                "add.s32 %r0, %r0, 1; setp.lt.s32 %p, %r0, %n; @%p bra again;");
    EXPECT_EQ(twins.counted_loops(), 0);
    EXPECT_EQ(faults_among(twins, {10, 300}), (std::set{300}));
  }
}

TEST(Twins, SharedArraysAreToldApart) {
  Twins twins(R"(add.s32 %r0, %t, %n; mov.u32 %r1, left; mad.lo.s32 %r2, %r0, 4, %r1;
    st.shared.u32 [%r2], %t;
    mov.u64 %d0, right; cvta.shared.u64 %d1, %d0; mul.wide.s32 %d2, %r0, 4; add.s64 %d3, %d1, %d2; st.u32 [%d3], %t;)");
  EXPECT_EQ(faults_among(twins, {-1, 0, 1}), (std::set{-1, 1}));
}

constexpr const char* poke_d1 = "{ .param .b64 passed; st.param.b64 [passed], %d1; call poke, (passed); }";

TEST(Twins, AChosenSharedArrayKeepsItsBounds) {
  Twins twins(R"(setp.lt.u32 %p, %t, 16; mov.u32 %r0, left; mov.u32 %r1, right; selp.b32 %r2, %r0, %r1, %p;
    add.s32 %r3, %t, %n; mad.lo.s32 %r4, %r3, 4, %r2; st.shared.u32 [%r4], %t;)");
  EXPECT_EQ(faults_among(twins, {-1, 0, 1, 16}), (std::set{-1, 1, 16}));
}

TEST(Twins, ASharedArrayKeepsItsBoundsInACall) {
  Twins twins(std::string(R"(mov.u32 %r0, right; st.shared.u32 [%r0], 0;
    mov.u64 %d0, left; cvta.shared.u64 %d0, %d0; mad.wide.s32 %d1, %n, 4, %d0;)") +
              poke_d1);
  EXPECT_EQ(faults_among(twins, {-1, 0, 31, 32, 40}), (std::set{-1, 32, 40}));
}

constexpr const char* two_locals = R"(.local .align 16 .b8 depot[64]; .reg .b64 %SP, %SPL;
    mov.u64 %SPL, depot; cvta.local.u64 %SP, %SPL;)";

TEST(Twins, LocalArraysAreToldApart) {
  Twins twins(two_locals + std::string(R"(add.u64 %d0, %SPL, 0; add.u64 %d1, %SPL, 32; st.u32 [%SP+36], %t;
    mad.wide.s32 %d2, %n, 4, %d0; st.local.u32 [%d2], %n;
    ld.local.u32 %r0, [%d1+4]; mad.wide.u32 %d3, %t, 4, %data; st.global.u32 [%d3], %r0;)"));
  EXPECT_EQ(faults_among(twins, {-1, 0, 7, 8, 1000}), (std::set{-1, 8, 1000}));
}

TEST(Twins, AChosenLocalArrayKeepsItsBounds) {
  Twins twins(two_locals + std::string(R"(add.u64 %d0, %SPL, 0; add.u64 %d1, %SPL, 32;
    setp.lt.u32 %p, %t, 40; selp.b64 %d2, %d1, %d0, %p; mad.wide.s32 %d3, %n, 4, %d2; st.local.u32 [%d3], %n;)"));
  EXPECT_EQ(faults_among(twins, {-1, 0, 7, 8}), (std::set{-1, 8}));
}

TEST(Twins, ALocalArrayKeepsItsBoundsInACall) {
  Twins twins(two_locals + std::string(R"(add.u64 %d0, %SP, 32; st.u32 [%SP+0], %t; st.u32 [%SP+32], %t;
    mad.wide.s32 %d1, %n, 4, %d0;)") +
              poke_d1 + R"(
    ld.u32 %r0, [%SP+32]; ld.u32 %r1, [%SP+0]; mad.wide.u32 %d3, %t, 8, %data; st.global.v2.u32 [%d3], {%r0, %r1};)");
  EXPECT_EQ(faults_among(twins, {-1, 0, 7, 8}), (std::set{-1, 8}));
}

TEST(Twins, OnlyTheLanesThatGiveARowCount) {
  Twins twins(R"(add.s32 %r0, %t, %n; mov.u32 %r1, left; mad.lo.s32 %r2, %r0, 16, %r1;
    ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r3}, [%r2];)");
  EXPECT_EQ(faults_among(twins, {-1, 0, 1}), (std::set{-1, 1}));
}

TEST(Twins, TheRowsOfOneLineShareACheck) {
  const std::string load = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r3}, ";
  Twins twins("and.b32 %r0, %t, 1; add.s32 %r0, %r0, %n; mov.u32 %r1, left; mad.lo.s32 %r2, %r0, 16, %r1;" + load +
              "[%r2];" + load + "[%r2+-16];" + load + "[%r2+48];");
  twins.compares_only_lines = true;
  EXPECT_EQ(faults_among(twins, {0, 1, 3, 4}), (std::set{0, 4}));
}

TEST(Twins, ATileReachesToTheEndOfItsLastLine) {
  const auto faults_of = [](const std::string& access, std::initializer_list<int32_t> strides) {
    Twins twins("\n" + access);
    twins.compares_only_lines = true;
    return faults_among(twins, strides);
  };
  EXPECT_EQ(
      faults_of("wmma.load.a.sync.aligned.row.m16n16k16.global.bf16 {%r0, %r1, %r2, %r3}, [%data], %n;", {16, 32, 40}),
      (std::set{40}));
  EXPECT_EQ(faults_of("wmma.load.b.sync.aligned.col.m32n8k16.global.bf16 {%r0, %r1}, [%data], %n;", {64, 72}),
            (std::set{72}));
  EXPECT_EQ(
      faults_of("wmma.store.d.sync.aligned.row.m16n16k16.s32 [%data], {%t, %t, %t, %t, %t, %t, %t, %t}, %n;", {16, 20}),
      (std::set{20}));
}

TEST(Twins, ACopyReadsOnlyWhatItsOwnSizeSays) {
  Twins twins(R"(setp.eq.u32 %p, %t, 0; mov.u32 %r0, left;
    @%p cp.async.cg.shared.global [%r0], [%data+1008], 16, %n; cp.async.wait_all;)");
  twins.compares_only_lines = true;
  EXPECT_FALSE(twins.compare(16));
  EXPECT_FALSE(twins.compare(0, 16));
  EXPECT_TRUE(twins.compare(4, 16));
}

TEST(Twins, OnlyAnIndexThatProvablyFitsNeedsNoCheck) {
  const auto masked_by = [](int mask) {
    return fmt::format(R"(and.b32 %r0, %n, {}; shl.b32 %r1, %r0, 2; mov.u32 %r2, left; add.s32 %r3, %r2, %r1;
      st.shared.u32 [%r3], 1;)",
                       mask);
  };
  EXPECT_EQ(Twins(masked_by(31)).checks(), 0);
  Twins wider(masked_by(32));
  EXPECT_EQ(faults_among(wider, {31, 32}), (std::set{32}));
}

}  // namespace
}  // namespace warpgrind::gpu
