#include "random_kernel.h"

#include <fmt/format.h>

#include <array>
#include <random>

namespace warpgrind::test {
namespace {

constexpr uint32_t arrays_per_space = 2;
constexpr uint32_t array_bytes = 8192;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  RandomKernel run() && {
    kernel_.blocks = pick({1, 1, 2, 3, 4});
    kernel_.threads = pick({2, 7, 32, 40, 64, 96});
    for (uint32_t i = 0; i < arrays_per_space; ++i) {
      kernel_.declarations +=
          fmt::format(".global .align 16 .b8 global{0}[{1}];\n.shared .align 16 .b8 shared{0}[{1}];\n", i, array_bytes);
    }
    kernel_.declarations += ".global .align 4 .b8 flags[8];\n";
    const uint32_t style = below(4);
    line("mov.u32 %r8, 0; mov.u32 %r9, %laneid; add.u32 %r10, %t, 1;");
    for (uint32_t steps = 3 + below(12); steps-- > 0;) {
      const uint32_t choice = below(10);
      if (choice < 6) {
        style == 3 && choice < 3 ? hand_over() : access(random_array(), some_threads());
      } else if (choice < 8 || style == 0) {
        line(below(3) != 0 ? "bar.sync 0;" : "bar.warp.sync 0xffffffff;");
      } else {
        style == 1 ? partial_barrier() : signal(some_threads(), below(2) == 0, below(2));
      }
    }
    line("st.global.u32 [%mine], %r8;");
    return std::move(kernel_);
  }

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }
  template <class T = uint32_t>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  void line(const std::string& text) { kernel_.body += fmt::format(".loc 1 {} 0\n{}\n", ++line_, text); }

  std::string random_array() {
    return fmt::format("{}{}", pick<const char*>({"global", "shared"}), below(arrays_per_space));
  }
  static std::string one_thread(uint32_t block, uint32_t thread) {
    return fmt::format("setp.eq.u32 %p0, %t, {}; setp.eq.and.u32 %p0, %b, {}, %p0;", thread, block);
  }

  // Code that sets `%p0` in the threads that take the next step.
  std::string some_threads() {
    const uint32_t block = below(kernel_.blocks);
    switch (below(7)) {
      case 4:
        return fmt::format("shr.u32 %r0, {}, %r9; and.b32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0;",
                           static_cast<uint32_t>(random_()));
      case 0: return "setp.eq.u32 %p0, %t, %t;";
      case 1: return fmt::format("setp.eq.u32 %p0, %b, {};", block);
      case 2:
        return fmt::format("setp.lt.u32 %p0, %t, {}; setp.eq.and.u32 %p0, %b, {}, %p0;", 1 + below(kernel_.threads),
                           block);
      case 3: return fmt::format("and.b32 %r0, %t, 3; setp.eq.u32 %p0, %r0, {};", below(4));
      default: return one_thread(block, below(2) == 0 ? below(2) : below(kernel_.threads));
    }
  }

  void access(const std::string& array, const std::string& threads) {
    const std::string space = array.substr(0, array.size() - 1);
    const uint32_t width = pick({1, 2, 4, 4, 4, 4, 8, 16});
    const uint32_t by_thread = pick({0, 1, 1, 1, 1, 2, 3, 6, 6, 33});
    const uint32_t by_block = pick({0, 96, 96});
    const uint32_t start = pick({0, 0, 0, 1, 5, 32});
    // A second turn finds the first one's shape cached, and further ones make a thread walk along the array.
    const uint32_t turns = pick({1, 1, 1, 2, 3, 6, 40});
    const uint32_t label = line_;
    std::string code =
        threads + fmt::format(" mov.u32 %r11, 0;\nturn{}: shr.u32 %r0, %t, {}; mad.lo.u32 %r0, %r0, {}, {};", label,
                              pick({0, 0, 0, 4}), by_thread, start);
    code +=
        fmt::format(" mad.lo.u32 %r0, %r11, {}, %r0;", by_thread > 1 && turns <= by_thread ? 1 : pick({0, 0, 0, 288}));
    code += fmt::format(" mad.lo.u32 %r0, %b, {}, %r0; and.b32 %r0, %r0, {};", by_block * std::max(by_thread, 1U),
                        array_bytes / width - 1);
    code += fmt::format(" mov.u64 %d0, {}; mul.wide.u32 %d1, %r0, {}; add.s64 %d0, %d0, %d1;", array, width);
    line(code + " mov.u32 %r1, 0; mov.u32 %r2, 0; " + instruction(space, width) +
         fmt::format(" mad.lo.u32 %r8, %r8, 31, %r1; xor.b32 %r8, %r8, %r2; add.u32 %r11, %r11, 1; setp.lt.u32 %p1, "
                     "%r11, {}; @%p1 bra turn{};",
                     turns, label));
  }

  std::string instruction(const std::string& space, uint32_t width) {
    const std::string type =
        width > 4 ? fmt::format("v{}.u32", width / 4) : fmt::format("{}{}", pick({'u', 's'}), 8 * width);
    const auto values = [&](const char* a, const char* b) {
      return width == 16  ? fmt::format("{{{0}, %r3, %r4, {1}}}", a, b)
             : width == 8 ? fmt::format("{{{}, {}}}", a, b)
                          : a;
    };
    const uint32_t choice = below(8);
    if (choice == 0 && width == 4)
      return fmt::format("@%p0 red.{}.{}.add.u32 [%d0], %r10;", pick({"cta", "gpu"}), space);
    if (choice < 4) return fmt::format("@%p0 ld.{}.{} {}, [%d0];", space, type, values("%r1", "%r2"));
    // Volatile stores of one value are a flag, so here no two threads have the same.
    if (choice == 4 && width > 1) {
      return fmt::format("mad.lo.u32 %r3, %b, 128, %r10; mov.u32 %r4, 4; @%p0 st.volatile.{}.{} [%d0], {};", space,
                         type, values("%r3", "%b"));
    }
    return fmt::format("mov.u32 %r3, 3; mov.u32 %r4, 4; @%p0 st.{}.{} [%d0], {};", space, type, values("%r10", "%b"));
  }

  void partial_barrier() {
    if (kernel_.threads == 96 && below(2) == 0) {
      line(fmt::format("shr.u32 %r0, %t, 5; setp.ne.u32 %p0, %r0, {}; @%p0 bar.sync {}, 64; ", below(3),
                       1 + counted_barriers_++));
      return;
    }
    line(fmt::format("shr.u32 %r0, {0}, %r9; and.b32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bar.warp.sync {0};",
                     pick({0x3U, 0xFFFFU, 0x5555'5555U, 0xFFFF'FFFEU, static_cast<uint32_t>(random_())})));
  }

  void signal(const std::string& threads, bool gives, uint32_t flag) {
    const char* scope = pick({"cta", "gpu", "gpu", "gpu"});
    const std::string fence = below(6) == 0 ? "" : fmt::format("@%p0 fence.acq_rel.{};", scope);
    const std::string at = fmt::format("[flags+{}]", 4 * flag);
    if (below(2) == 0) {
      line(threads + (gives ? fmt::format("@%p0 st.release.{}.global.u32 {}, 1;", scope, at)
                            : fmt::format("@%p0 ld.acquire.{}.global.u32 %r1, {};", scope, at)));
    } else {
      line(threads + (gives ? fence : "") + fmt::format("@%p0 atom.global.or.b32 %r1, {}, 1;", at) +
           (gives ? "" : fence));
    }
  }

  // One thread uses an array and signals, and one that runs later takes the signal and uses the array.
  void hand_over() {
    const std::string array = random_array();
    const uint32_t flag = below(2);
    const std::string giver = one_thread(0, below(2));
    const std::string taker = one_thread(below(kernel_.blocks), kernel_.threads - 1);
    const std::string space = array.substr(0, array.size() - 1);
    line(giver + fmt::format("@%p0 st.{}.u32 [{}+{}], 1;", space, array, array_bytes - 4));
    if (below(3) == 0) line("bar.sync 0;");
    signal(below(4) == 0 ? one_thread(0, 0) : giver, true, flag);
    signal(taker, false, flag);
    line(taker + fmt::format("@%p0 ld.{}.u32 %r1, [{}+{}];", space, array, array_bytes - 4));
  }

  std::mt19937 random_;
  RandomKernel kernel_;
  uint32_t line_ = 1;
  uint32_t counted_barriers_ = 0;
};

}  // namespace

RandomKernel random_kernel(uint32_t seed) { return Generator(seed).run(); }

}  // namespace warpgrind::test
