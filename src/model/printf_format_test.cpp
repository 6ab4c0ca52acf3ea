#include "model/printf_format.h"

#include <gmock/gmock.h>

#include <bit>
#include <map>

namespace warpgrind {
namespace {

using testing::HasSubstr;

// Lays the arguments out as the compiler does. Every string is "text".
class Call final : public PrintfMemory {
 public:
  template <class... Values>
  explicit Call(Values... values) {
    (add(values), ...);
  }

  Printed print(std::string_view format) { return format_printf(format, passed_, *this); }
  std::string problem(std::string_view format) { return print(format).problem.value_or(BadPrintf{}).problem; }

  std::optional<uint64_t> argument(uint32_t offset, uint32_t /*size*/) override { return values_.at(offset); }
  std::string text(Address /*address*/, size_t max_length) override {
    return std::string("text").substr(0, max_length);
  }

 private:
  template <class Value>
  void add(Value value) {
    constexpr uint32_t size = sizeof value;
    const uint32_t offset =
        passed_.empty() ? 0 : (passed_.back().offset + passed_.back().size + size - 1) / size * size;
    passed_.push_back(
        {offset, size, std::is_integral_v<Value> ? PrintfArgument::Class::integer : PrintfArgument::Class::floating});
    values_[offset] = std::bit_cast<std::conditional_t<size == 8, uint64_t, uint32_t>>(value);
  }

  std::vector<PrintfArgument> passed_;
  std::map<uint32_t, uint64_t> values_;
};

TEST(Printf, FormatsAsC) {
  const Printed printed =
      Call(-5, 2.5, -1LL, 6, 255, 1L, int{'x'}, 65537).print("%+04d|%7.2f|%llu|%-*x|%.2s|%c|%hd|%%");
  EXPECT_EQ(printed.text, "-005|   2.50|18446744073709551615|ff    |te|x|1|%");
  EXPECT_EQ(printed.arguments, 8);
  EXPECT_FALSE(printed.problem);
}

TEST(Printf, NamesTheFirstMismatch) {
  EXPECT_THAT(Call(1L).problem("%zu"), HasSubstr("does not support `%zu`"));
  EXPECT_THAT(Call(1, 2.0).problem("%d %d"), HasSubstr("argument 3 of this `printf` is a floating-point number"));
  EXPECT_THAT(Call(1L).problem("%f"), HasSubstr("`%f` needs a floating-point number"));
  EXPECT_THAT(Call(1L).problem("%d"), HasSubstr("is a 64-bit value"));
  EXPECT_THAT(Call(1).problem("%d %s"), HasSubstr("`%s` has no argument"));
  EXPECT_THAT(Call().problem("100%"), HasSubstr("does not support `%`"));
}

TEST(Printf, SpareArgumentsAreHarmless) { EXPECT_EQ(Call(1, 2).problem("%d"), ""); }

}  // namespace
}  // namespace warpgrind
